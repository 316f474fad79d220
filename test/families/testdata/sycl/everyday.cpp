// Code that the compiler gets right. Named kernels are found by type, so the host's extra lambda does no harm.
// prints: hello 1 2 3 4 5 6
// plain: right
#include <cstdio>
#include <sycl/sycl.hpp>

constexpr sycl::specialization_id<int> factor{1};
template <class T> class Scale;
enum class Mode : char { plain, doubled };
struct Options { Mode mode; unsigned step : 3; sycl::half bias; sycl::float2 pair; struct { int n; } inner[2]; };
struct Fill { int *p; void operator()(sycl::id<1> i) const { p[i] = 2; } };

int main() {
  sycl::queue q{sycl::property::queue::in_order()};
  int *p = sycl::malloc_shared<int>(6, q);
#ifndef __SYCL_DEVICE_ONLY__
  [[maybe_unused]] auto log = [] {};
#endif
  q.single_task<class First>([=] { p[0] = 1; });
  q.parallel_for(1, Fill{p + 1});
  Options options{Mode::doubled, 3, 0, {}, {}};
  q.parallel_for<Scale<int>>(1, [=](sycl::id<1>) { p[2] = options.step; });
  q.submit([&](sycl::handler &h) {
    h.set_specialization_constant<factor>(4);
    sycl::stream out(64, 64, h);
    h.single_task([=](sycl::kernel_handler k) { p[3] = k.get_specialization_constant<factor>(), out << "hello" << sycl::endl; });
  }).wait();
  sycl::buffer<int> buffer(1);
  q.submit([&](sycl::handler &h) {
    sycl::accessor result(buffer, h);
    sycl::local_accessor<int> shared(1, h);
    h.parallel_for(sycl::nd_range<1>(1, 1), [=](sycl::nd_item<1>) { result[0] = shared[0] = 5; });
  });
  q.submit([&](sycl::handler &h) {
    h.parallel_for_work_group(sycl::range<1>(1), sycl::range<1>(1), [=](sycl::group<1> g) {
      g.parallel_for_work_item([&](sycl::h_item<1>) { p[5] = 6; });
    });
  }).wait();
  std::printf("%d %d %d %d %d %d\n", p[0], p[1], p[2], p[3], sycl::host_accessor(buffer)[0], p[5]);
}
