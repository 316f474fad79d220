// Renumbered local classes that reach a kernel's name through a pointer to their function.
// launches: 1 2
#include "case.h"

template <void (*F)(int *)> __global__ void call(int *out) { F(out); }

inline void run(int *out) {
#if HOST_ONLY
  { struct Op {} op; use_host(&op); }
#endif
  { struct Op { static __device__ void run(int *p) { *p = MARK(1); } }; call<Op::run><<<1, 1>>>(out); }
  { struct Op { static __device__ void run(int *p) { *p = MARK(2); } }; call<Op::run><<<1, 1>>>(out); }
}

CASE(out) { run(out); }
