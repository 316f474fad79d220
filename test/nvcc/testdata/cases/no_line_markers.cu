// The host compiler is told to preprocess without line markers, so no position tells a lambda.
// flags: -Xcompiler=-P
// launches: 1 2
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

CASE(out) {
#if HOST_ONLY
  auto unused = [] __device__(int *p) { *p = 0; };
#endif
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(1); }, out);
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(2); }, out);
}
