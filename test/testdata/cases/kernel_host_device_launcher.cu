// The pattern of portability layers: a host-device function that launches only on the host.
// launches: 1 2
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

template <class F> __host__ __device__ void dispatch(F f, int *out) {
#if HOST_ONLY
  [&] __host__ { apply<<<1, 1>>>(f, out); };
#endif
}
template <class F> void run(F f, int *out) {
#if HOST_ONLY
  apply<<<1, 1>>>(f, out);
#endif
}

CASE(out) {
  run([] __device__(int *p) { *p = MARK(1); }, out);
  run([] __device__(int *p) { *p = MARK(2); }, out);
}
