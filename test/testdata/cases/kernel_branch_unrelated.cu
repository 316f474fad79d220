// The host and the GPUs have a launch in the same place, under two conditions that may or may not belong together.
// warns: ambiguous-pairing apply #if
// launches: 1 2
// untouched: cuda hip nvcc
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

CASE(out) {
#if !DEVICE_ONLY
  apply<<<1, 1>>>([] __device__(int *) {}, out);
#endif
#if DEVICE_ONLY
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(1); }, out);
#endif
  use_host(out);
#if !DEVICE_ONLY
  apply<<<1, 1>>>([] __device__(int *) { }, out);
#endif
#if DEVICE_ONLY
  auto body = [] __device__(int *p) { *p = MARK(2); };
  apply<<<1, 1>>>(body, out);
#endif
}
