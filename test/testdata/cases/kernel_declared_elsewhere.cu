// Working code: kernels that are only declared, explicitly instantiated, or defined apart for each side.
// untouched: cuda hip
// launches: 1 2 3
#include "case.h"

__global__ void elsewhere(int *);
template <int N> __global__ void fill(int *out) { *out = MARK(N); }
extern template __global__ void fill<9>(int *);
template __global__ void fill<1>(int *);
inline void never_called(int *out) { fill<8><<<1, 1>>>(out); elsewhere<<<1, 1>>>(out); }

#if DEVICE_PASS
__global__ void apart(int *out) { *out = MARK(2); }
#else
__global__ void apart(int *) {}
#endif

struct Opaque;
struct Config { int size; };
__global__ void referring(Opaque &, const Config, int (*)[4], int *out) { *out = MARK(3); }

CASE(out) {
  fill<1><<<1, 1>>>(out);
  apart<<<1, 1>>>(out);
  referring<<<1, 1>>>(*reinterpret_cast<Opaque *>(out), {}, nullptr, out);
}
