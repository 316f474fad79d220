// One launch has another template argument on each side.
// prints: 1
// plain: wrong
// refuses: split-instantiation
#include <cstdio>
#include <sycl/sycl.hpp>

#ifdef __SYCL_DEVICE_ONLY__
using Index = int;
#else
using Index = long;
#endif

template <class T> void set(sycl::queue &q, int *p) {
  q.single_task([=] { *p = T(1); }).wait();
}

int main() {
  sycl::queue q;
  int *p = sycl::malloc_shared<int>(1, q);
  set<Index>(q, p);
  std::printf("%d\n", *p);
}
