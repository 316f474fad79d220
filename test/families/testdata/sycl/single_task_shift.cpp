// A lambda that only the host sees renumbers the kernels after it.
// prints: start 111 0
// plain: wrong
#include <cstdio>
#include <sycl/sycl.hpp>

int main() {
  sycl::queue q;
  int *p = sycl::malloc_shared<int>(2, q);
  p[0] = p[1] = 0;
#ifndef __SYCL_DEVICE_ONLY__
  auto log = [=] { std::puts("start"); };
  log();
#endif
  q.single_task([=] { p[0] = 111; }).wait();
  if (p[0] == -1) q.single_task([=] { p[1] = 222; }).wait();
  std::printf("%d %d\n", p[0], p[1]);
}
