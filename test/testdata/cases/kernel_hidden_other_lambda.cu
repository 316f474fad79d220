// Both sides have two instances of the wrapper, but not the same two.
// flags: -std=c++20
// launches: 1 2
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <class F> void submit(F, int *out) { apply<<<1, 1>>>([] __device__(int *p) { F()(p); }, out); }

CASE(out) {
  auto first = [] __device__(int *p) { *p = MARK(1); };
#if HOST_ONLY
  submit(first, out);
#endif
  submit([] __device__(int *p) { *p = MARK(2); }, out);
#if DEVICE_ONLY
  if (!out) submit([] __device__(int *p) { *p = MARK(3); }, out);
#endif
}
