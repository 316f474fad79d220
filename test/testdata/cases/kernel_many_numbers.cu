// Numbers that gain a digit, and discriminators that change their form, on one side only.
// launches: 1 2 3 4 5 6
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

#if HOST_ONLY
#define NOISE { struct Op {} op; use_host(&op); [](int *) {}(out); }
#else
#define NOISE
#endif
#define FIVE NOISE NOISE NOISE NOISE NOISE
#define CLASS(n) { struct Op { __device__ void operator()(int *p) { *p = MARK(n); } }; apply<<<1, 1>>>(Op(), out); }
#define LAMBDA(n) apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(n); }, out);

inline void run(int *out) {
  FIVE NOISE NOISE NOISE NOISE
  CLASS(1) CLASS(2) CLASS(3) LAMBDA(4) LAMBDA(5) LAMBDA(6)
}

CASE(out) { run(out); }
