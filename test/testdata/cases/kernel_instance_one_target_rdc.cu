// A GPU that lacks an instance builds it in relocatable code too, if it needs nothing from the link.
// flags: -fgpu-rdc
// launches: 1 2
#include "case.h"

template <int N> __global__ void fill(int *out) { *out = MARK(N); }

CASE(out) {
  fill<1><<<1, 1>>>(out);
#if HOST_ONLY || NEWER_GPU_ONLY
  fill<2><<<1, 1>>>(out);
#endif
}
