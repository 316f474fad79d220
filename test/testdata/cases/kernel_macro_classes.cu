// Working code: one macro defines several classes of one name, and unnamed ones, on one line.
// untouched: cuda hip
// launches: 1 2 3 4 5 6
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

#define NAMED(n) { struct Op { __device__ void operator()(int *p) { *p = MARK(n); } }; apply<<<1, 1>>>(Op(), out); }
#define UNNAMED(n) { struct { __device__ void operator()(int *p) { *p = MARK(n); } } op; apply<<<1, 1>>>(op, out); }
#define WRITTEN(n) { class { public: __device__ void operator()(int *p) { *p = MARK(n); } } op; apply<<<1, 1>>>(op, out); }
#define ALL NAMED(1) NAMED(2) UNNAMED(3) UNNAMED(4) WRITTEN(5) WRITTEN(6)

CASE(out) { ALL }
