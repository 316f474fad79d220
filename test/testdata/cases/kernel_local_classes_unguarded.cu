// Only the host ever mangles the first class, so the stubs' numbers run ahead of the kernels'.
// The registered names are counted apart, and are right.
// launches: 1 2
// untouched: cuda hip
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

void run(int *out) {
  { struct Op { void operator()(int *p) { use_host(p); } } op; op(out); }
  { struct Op { __device__ void operator()(int *p) { *p = MARK(1); } } op; apply<<<1, 1>>>(op, out); }
  { struct Op { __device__ void operator()(int *p) { *p = MARK(2); } } op; apply<<<1, 1>>>(op, out); }
}

CASE(out) { run(out); }
