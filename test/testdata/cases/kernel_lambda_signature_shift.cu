// Lambdas are counted by signature, and a typedef puts one in another count on the device.
// launches: 1 2 3
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
#if HOST_ONLY
using Word = int;
#else
using Word = long;
#endif

#define LAUNCH(n) apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(n); }, out)

CASE(out) {
  [](Word *) {}(nullptr);
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(1); }, out);
  LAUNCH(2); LAUNCH(3);
}
