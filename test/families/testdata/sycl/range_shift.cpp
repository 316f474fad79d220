// The size is one that the library rounds up, so it launches the kernel's twin. The device has the extra lambdas.
// prints: 1 2 3 4
// plain: wrong
#include <cstdio>
#include <sycl/sycl.hpp>

int main() {
  sycl::queue q{sycl::property::queue::in_order()};
  int *p = sycl::malloc_shared<int>(4 * 4099, q);
#ifdef __SYCL_DEVICE_ONLY__
  [[maybe_unused]] auto trace = [](sycl::id<1>) {};
  [[maybe_unused]] auto traceGroup = [](sycl::nd_item<1>) {};
#endif
  q.parallel_for(sycl::range<1>(4099), [=](sycl::id<1> i) { p[4 * i] = 1; });
  q.parallel_for(sycl::range<1>(2), [=](sycl::id<1> i) { p[4 * i + 1] = 2; });
  q.parallel_for(sycl::nd_range<1>(4, 2), [=](sycl::nd_item<1> i) { p[4 * i.get_global_id(0) + 2] = 3; });
  q.parallel_for(sycl::nd_range<1>(4, 2), [=](sycl::nd_item<1> i) { p[4 * i.get_global_id(0) + 3] = 4; });
  q.wait();
  std::printf("%d %d %d %d\n", p[4 * 4098], p[1], p[2], p[3]);
}
