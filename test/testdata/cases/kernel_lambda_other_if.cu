// The host and the GPUs get a launch's lambda from different #ifs, and one side keeps it in a variable.
// launches: 1
// untouched: cuda hip nvcc
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

void same_tokens(int *out) {
#if HOST_ONLY
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(1); }, out);
#endif
  use_host(out);
#if DEVICE_ONLY
  auto body = [] __device__(int *p) { *p = MARK(1); };
  if (!HOST_ONLY) apply<<<1, 1>>>(body, out);
#endif
}

CASE(out) { same_tokens(out); }
