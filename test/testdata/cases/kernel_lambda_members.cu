// One position and many closures: members of class templates, their constructors and their
// overloads differ only in the enclosing instantiation.
// launches: 1 2 3 4 11 12 13 14 21 22 23 24
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

#if HOST_ONLY
#define TRACE() [](int *p) { use_host(p); }(out)
#else
#define TRACE()
#endif

namespace solver {
template <int N> struct Stage {
  explicit Stage(int *out) {
    TRACE();
    apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(N); }, out);
    apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(N + 1); }, out);
  }
  template <class T> void step(int *out) const {
    TRACE();
    apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(10 + N + sizeof(T) - 1); }, out);
  }
#define OVERLOAD(qualifier, n)                                               \
  void finish(int *out) qualifier {                                          \
    TRACE();                                                                 \
    apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(20 + N + n); }, out); \
  }
#define OVERLOADS OVERLOAD(&, 0) OVERLOAD(const &, 1)
  OVERLOADS
};
}  // namespace solver

template <class T> const T &constant(T &value) { return value; }

CASE(out) {
  solver::Stage<1> one(out);
  solver::Stage<3> three(out);
  one.step<char>(out);
  one.step<short>(out);
  three.step<char>(out);
  three.step<short>(out);
  one.finish(out);
  constant(one).finish(out);
  three.finish(out);
  constant(three).finish(out);
}
