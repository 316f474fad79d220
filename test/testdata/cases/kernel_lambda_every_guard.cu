// Each pass has lambdas of its own, so all three number the launched ones differently. In the
// second function the counts are equal, and the same names still mean other kernels.
// launches: 1 2 3 4 5
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

void staggered(int *out) {
#if DEVICE_ONLY
  auto a = [](int *) {};
  auto b = [](int *) {};
#endif
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(1); }, out);
#if OLDER_GPU_ONLY
  auto c = [](int *) {};
#endif
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(2); }, out);
#if HOST_ONLY
  auto d = [](int *) {};
#endif
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(3); }, out);
}

// A kernel that only the device has stands on the name that the host gives to mark 4.
void in_the_way(int *out) {
#if DEVICE_ONLY
  if (!out) apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(9); }, out);
#endif
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(4); }, out);
#if HOST_ONLY
  auto e = [](int *) {};
#endif
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(5); }, out);
}

CASE(out) { staggered(out); in_the_way(out); }
