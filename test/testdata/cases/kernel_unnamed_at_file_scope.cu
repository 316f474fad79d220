// Unnamed types outside functions are numbered through the whole file.
// launches: 1 2 3 4
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

#if HOST_ONLY
static struct { int unused; } spare;
#endif
static struct { __device__ void operator()(int *p) const { *p = MARK(1); } } first;
static struct { __device__ void operator()(int *p) const { *p = MARK(2); } } second;

struct Holder {
#if HOST_ONLY
  enum { verbose };
#endif
  struct { __device__ void operator()(int *p) const { *p = MARK(3); } } third;
  struct { __device__ void operator()(int *p) const { *p = MARK(4); } } fourth;
};

CASE(out) {
  apply<<<1, 1>>>(first, out);
  apply<<<1, 1>>>(second, out);
  apply<<<1, 1>>>(Holder().third, out);
  apply<<<1, 1>>>(Holder().fourth, out);
}
