// The host alone launches closures that both sides saw, through wrappers and from a macro.
// launches: 1 2 3 4 5
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <class F> void for_all(F f, int *out) { apply<<<1, 1>>>([=] __device__(int *p) { f(p); }, out); }
#define BODY(n) [] __device__(int *p) { *p = MARK(n); }

template <int N> struct Solver {
  explicit Solver(int *out) { apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(N); }, out); }
};

template <int N> void stage(int *out) {
  auto body = [] __device__(int *p) { *p = MARK(N); };
#if HOST_ONLY
  apply<<<1, 1>>>(body, out);
#endif
}

CASE(out) {
  auto first = [] __device__(int *p) { *p = MARK(1); };
  auto second = BODY(2);
#if HOST_ONLY
  for_all(first, out);
  apply<<<1, 1>>>(second, out);
  Solver<3> solver(out);
#endif
  stage<4>(out);
  stage<5>(out);
}
