// The library makes several kernels of each of these lambdas.
// prints: 45 100
// plain: wrong
#include <cstdio>
#include <sycl/sycl.hpp>

int main() {
  sycl::queue q;
  int *sums = sycl::malloc_shared<int>(2, q);
  sums[0] = sums[1] = 0;
#ifndef __SYCL_DEVICE_ONLY__
  [[maybe_unused]] auto reference = [](sycl::id<1> i, auto &sum) { sum += i; };
#endif
  q.parallel_for(sycl::range<1>(10), sycl::reduction(sums, sycl::plus<>()), [=](sycl::id<1> i, auto &sum) { sum += int(i); }).wait();
  q.parallel_for(sycl::range<1>(10), sycl::reduction(sums + 1, sycl::plus<>()), [=](sycl::id<1>, auto &sum) { sum += 10; }).wait();
  std::printf("%d %d\n", sums[0], sums[1]);
}
