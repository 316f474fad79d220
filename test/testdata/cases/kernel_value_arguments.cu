// Working code: local classes that reach a kernel's name through a pointer to their function.
// untouched: cuda hip
// launches: 1 2
#include "case.h"

template <void (*F)(int *)> __global__ void call(int *out) { F(out); }

inline void run(int *out) {
  { struct Op { static __device__ void run(int *p) { *p = MARK(1); } }; call<Op::run><<<1, 1>>>(out); }
  { struct Op { static __device__ void run(int *p) { *p = MARK(2); } }; call<Op::run><<<1, 1>>>(out); }
}

CASE(out) { run(out); }
