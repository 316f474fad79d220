// Renumbered classes that reach the kernel only as the wrapper's template argument.
// launches: 1 2
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <class Op> void submit(int *out) { apply<<<1, 1>>>([] __device__(int *p) { Op::run(p); }, out); }

inline void run(int *out) {
#if HOST_ONLY
  { struct Op {} op; use_host(&op); }
#endif
  { struct Op { static __device__ void run(int *p) { *p = MARK(1); } }; submit<Op>(out); }
  { struct Op { static __device__ void run(int *p) { *p = MARK(2); } }; submit<Op>(out); }
}

CASE(out) { run(out); }
