// The kernel is a static member of a class template that a renumbered closure instantiates.
// launches: 1 2 3 4
#include "case.h"

template <class F> struct Launcher {
  struct Nested { F f; };
  static __global__ void entry(F f, int *out) { f(out); }
  template <class T> static __global__ void nested(T t, int *out) { t.f(out); }
};
template <class F> void twice(F f, int *out) { Launcher<F>::entry<<<1, 1>>>(f, out); }
template <class F> void deep(F f, int *out) {
  Launcher<int>::nested<<<1, 1>>>(typename Launcher<F>::Nested{f}, out);
}

CASE(out) {
#if HOST_ONLY
  [](int *p) { use_host(p); }(out);
#endif
  twice([] __device__(int *p) { *p = MARK(1); }, out);
  twice([] __device__(int *p) { *p = MARK(2); }, out);
  deep([] __device__(int *p) { *p = MARK(3); }, out);
  deep([] __device__(int *p) { *p = MARK(4); }, out);
}
