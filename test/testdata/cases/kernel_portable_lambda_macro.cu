// Working code: the macro that opens a lambda has a definition for each side.
// untouched: cuda hip
// launches: 1 2 3
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

#if DEVICE_PASS
#define LAMBDA [=] __device__
#define UNROLL _Pragma("unroll")
#define CHECK(x)
#else
#define LAMBDA [=] __host__ __device__
#define UNROLL
#define CHECK(x) (void)(x)
#endif
#define FOR_ALL(...) apply<<<1, 1>>>(LAMBDA(int *p) { CHECK(p); UNROLL for (int i = 0; i < 1; i++) { __VA_ARGS__; } }, out)

CASE(out) {
  apply<<<1, 1>>>(LAMBDA(int *p) { CHECK(p); p[0] = MARK(1); }, out);
  FOR_ALL(p[i] = MARK(2)); FOR_ALL(p[i] = MARK(3));
}
