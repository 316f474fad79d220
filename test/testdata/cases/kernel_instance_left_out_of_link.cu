// The older GPU compiles this instance, but its device link would not find the function that it calls.
// flags: -fgpu-rdc
// warns: tuned
// launches: 1
#include "case.h"

__device__ int fast_path();
#if HOST_ONLY || NEWER_GPU_ONLY
__device__ int fast_path() { return 2; }
#endif

template <int N> __global__ void general(int *out) { *out = MARK(N); }
template <int N> __global__ void tuned(int *out) { *out = fast_path(); }

CASE(out) {
#if HOST_ONLY
  general<1><<<1, 1>>>(out);
#endif
#if HOST_ONLY || NEWER_GPU_ONLY
  if (!out) tuned<2><<<1, 1>>>(out);
#endif
}
