// The host's first launch would run the second kernel.
// prints: 1 0
// plain: wrong
// refuses: host-only-lambda missing-kernel Clear kernel.cpp:8:
#include <cstdio>
#include <sycl/sycl.hpp>

struct Clear { int *p; void operator()() const { p[1] = 0; } };

int main() {
  sycl::queue q;
  int *p = sycl::malloc_shared<int>(2, q);
  p[0] = p[1] = 0;
#ifndef __SYCL_DEVICE_ONLY__
  q.single_task([=] { p[0] = 1; }).wait();
  if (p[0] == -1) q.single_task(Clear{p}).wait();
#endif
  if (p[0] == -1) q.single_task([=] { p[1] = 2; }).wait();
  std::printf("%d %d\n", p[0], p[1]);
}
