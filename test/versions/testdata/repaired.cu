// A host-only lambda renumbers two others that share a line, and only the host asks for an instance.
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <int N> __global__ void fill(int *out) { *out = MARK(N); }

CASE(out) {
#if HOST_ONLY
  auto spare = [] __device__(int *p) { *p = 0; };
  use_host(&spare);
#endif
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(1); }, out); apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(2); }, out);
#if HOST_ONLY
  fill<3><<<1, 1>>>(out);
#endif
}
