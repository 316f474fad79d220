// All the lambdas of a macro have one position, and only the host has the first.
// prints: 1 2
// plain: wrong
#include <cstdio>
#include <sycl/sycl.hpp>

#ifdef __SYCL_DEVICE_ONLY__
#define CLEAR(p)
#else
#define CLEAR(p) [=] { p[0] = p[1] = 0; }();
#endif
#define FILL(q, p) CLEAR(p) q.single_task([=] { p[0] = 1; }).wait(); q.single_task([=] { p[1] = 2; }).wait();

int main() {
  sycl::queue q;
  int *p = sycl::malloc_shared<int>(2, q);
  FILL(q, p)
  std::printf("%d %d\n", p[0], p[1]);
}
