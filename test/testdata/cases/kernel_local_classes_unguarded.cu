// No #if is needed. In a function that is not inline, clang numbers local classes of one name
// as it comes to mangle them, and only the host ever mangles the first.
// launches: 1 2
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

#ifdef CONTROL
#define HostOp Trace
#else
#define HostOp Op
#endif

void run(int *out) {
  { struct HostOp { void operator()(int *p) { use_host(p); } } op; op(out); }
  { struct Op { __device__ void operator()(int *p) { *p = MARK(1); } } op; apply<<<1, 1>>>(op, out); }
  { struct Op { __device__ void operator()(int *p) { *p = MARK(2); } } op; apply<<<1, 1>>>(op, out); }
}

CASE(out) { run(out); }
