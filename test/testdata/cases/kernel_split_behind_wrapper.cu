// The split argument shows only in the function that encloses the kernel's lambda.
// refuses: apply 64 32
// launches: 1
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

template <int Lanes> void reduce(int *out) {
  apply<<<1, 1>>>([] __device__(int *p) { p[Lanes] = MARK(1); }, out);
}

CASE(out) { reduce<HOST_ONLY ? 64 : 32>(out); }
