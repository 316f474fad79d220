// In an inline function, local classes of one name are counted as lambdas are.
// prints: 1 2
// plain: wrong
#include <cstdio>
#include <sycl/sycl.hpp>

inline void fill(sycl::queue &q, int *p) {
#ifndef __SYCL_DEVICE_ONLY__
  {
    struct Step { int *p; void operator()() const { p[0] = p[1] = 0; } };
    Step{p}();
  }
#endif
  {
    struct Step { int *p; void operator()() const { p[0] = 1; } };
    q.single_task(Step{p}).wait();
  }
  {
    struct Step { int *p; void operator()() const { p[1] = 2; } };
    q.single_task(Step{p}).wait();
  }
}

int main() {
  sycl::queue q;
  int *p = sycl::malloc_shared<int>(2, q);
  fill(q, p);
  std::printf("%d %d\n", p[0], p[1]);
}
