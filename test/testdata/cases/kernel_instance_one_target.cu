// One GPU has the instantiation and the other does not, though it could build it. A spare
// instantiation of another template on the device is no sign of a split launch.
// launches: 1 2
#include "case.h"

template <int N> __global__ void fill(int *out) { *out = MARK(N); }
template <int N> __global__ void spare(int *out) { *out = MARK(N); }

CASE(out) {
  fill<1><<<1, 1>>>(out);
#if HOST_ONLY || NEWER_GPU_ONLY
  fill<2><<<1, 1>>>(out);
#endif
#if DEVICE_ONLY
  if (!out) spare<9><<<1, 1>>>(out);
#endif
}
