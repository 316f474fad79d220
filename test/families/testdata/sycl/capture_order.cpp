// A lambda captures in order of first use. The sizes agree, so the compiler is content.
// prints: 7
// plain: wrong
// refuses: layout-mismatch small
#include <cstdio>
#include <sycl/sycl.hpp>

int main(int argc, char **) {
  sycl::queue q;
  int *p = sycl::malloc_shared<int>(1, q), big = 9 + argc, small = 2 + argc;
  q.parallel_for(1, [=](sycl::id<1>) {
#ifdef __SYCL_DEVICE_ONLY__
    *p = big - small;
#else
    *p = -small + big;
#endif
  }).wait();
  std::printf("%d\n", *p);
}
