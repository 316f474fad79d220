// Local classes of one name, unnamed classes and local enums are all numbered.
// launches: 1 2 3 4 5 6 7 8
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <class E, E value> __global__ void choose(int *out) { *out = MARK(sizeof(E) + int(value)); }

template <int N> void named(int *out) {
#if HOST_ONLY
  { struct Op { void operator()(int *p) { use_host(p); } }; Op()(out); }
#endif
  { struct Op { __device__ void operator()(int *p) { *p = MARK(N); } }; apply<<<1, 1>>>(Op(), out); }
  { struct Op { __device__ void operator()(int *p) { *p = MARK(N + 1); } }; apply<<<1, 1>>>(Op(), out); }
}

inline void unnamed(int *out) {
#if DEVICE_ONLY
  struct { int unused; } extra;
  { enum Kind : char { only }; }
#endif
  struct { __device__ void operator()(int *p) { *p = MARK(5); } } a;
  struct { __device__ void operator()(int *p) { *p = MARK(6); } } b;
  apply<<<1, 1>>>(a, out);
  apply<<<1, 1>>>(b, out);
  { enum Kind : char { six = 6 }; choose<Kind, six><<<1, 1>>>(out); }
  { enum Kind : short { six = 6 }; choose<Kind, six><<<1, 1>>>(out); }
}

CASE(out) { named<1>(out); named<3>(out); unnamed(out); }
