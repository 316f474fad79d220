// Nothing is wrong here, so nothing may change.
// launches: 1 2 3
// untouched: cuda hip
#include "case.h"

__global__ void plain(int *out) { *out = MARK(1); }
template <int N> __global__ void numbered(int *out) { *out = MARK(N); }
template <class F> __global__ void apply(F f, int *out) { f(out); }

CASE(out) {
  plain<<<1, 1>>>(out);
  numbered<2><<<1, 1>>>(out);
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(3); }, out);
}
