// The host meets these classes in one order and the device in the other, so their names swap.
// launches: 2 1
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <class F> void trace(F &f) { use_host(&f); }

#ifdef CONTROL
#define InnerOp Other
#else
#define InnerOp Op
#endif

void run(int *out) {
  struct Op { __device__ void operator()(int *p) { *p = MARK(1); } } outer;
  trace(outer);
  { struct InnerOp { __device__ void operator()(int *p) { *p = MARK(2); } } inner; apply<<<1, 1>>>(inner, out); }
  apply<<<1, 1>>>(outer, out);
}

CASE(out) { run(out); }
