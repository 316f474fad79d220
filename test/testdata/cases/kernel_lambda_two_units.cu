// An inline function in two files, of which only one has its closures renumbered on the device.
// The host keeps one copy of each stub, and the device link one copy of each function.
// flags: -fgpu-rdc
// units: 2
// launches: 1 2 11 1 2 12
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

inline void shared(int *out) {
#if DEVICE_ONLY && UNIT == 1 && !defined(CONTROL)
  auto tuned = [](int *) {};
#endif
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(1); }, out);
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(2); }, out);
}

CASE(out) {
  shared(out);
#if HOST_ONLY
  auto trace = [](int *) {};
#endif
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(10 + UNIT); }, out);
}
