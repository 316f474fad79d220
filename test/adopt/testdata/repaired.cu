// Three repairs: an instance and a variable that only the host uses, and lambdas that it renumbers.
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <int N> __global__ void fill(int *out) { *out = MARK(N); }
static __device__ int level = 3;
#define LAUNCH(n) apply<<<1, 1>>>([] __device__(int *o) __attribute__((always_inline)) { *o = MARK(n); }, out)
#define BOTH LAUNCH(1); LAUNCH(2)

CASE(out) {
#if HOST_ONLY
  [] { use_variable(&level); }();
  fill<3><<<1, 1>>>(out);
#endif
  /* NOTE */ BOTH;
}
