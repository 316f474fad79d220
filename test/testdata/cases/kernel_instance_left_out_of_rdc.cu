// Relocatable code may be assembled only at the link, where the older GPU would reject this instance.
// flags: -fgpu-rdc
// warns: tuned
// launches: 1
#include "case.h"

__global__ void general(int *out) { *out = MARK(1); }
template <int N> __global__ void tuned() {
#if defined(CONTROL)
  // Every GPU gets the instance then.
#elif defined(__HIP__)
  asm volatile("v_pk_mov_b32 v[0:1], v[2:3], v[4:5]");
#else
  asm volatile("cp.async.commit_group;");
#endif
}

CASE(out) {
  general<<<1, 1>>>(out);
#if HOST_ONLY || NEWER_GPU_ONLY
  if (!out) tuned<2><<<1, 1>>>();
#endif
}
