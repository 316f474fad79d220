// A host-only class renumbers the others of its name.
// launches: 1 2
// only: cuda
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

inline void run(int *out) {
#if HOST_ONLY
  { struct Op {} op; use_host(&op); }
#endif
  { struct Op { __device__ void operator()(int *p) { *p = MARK(1); } } op; apply<<<1, 1>>>(op, out); }
  expect("first class", out, MARK(1));
  { struct Op { __device__ void operator()(int *p) { *p = MARK(2); } } op; apply<<<1, 1>>>(op, out); }
  expect("second class", out, MARK(2));
}

CASE(out) { run(out); }
