// References to an externalized variable from a device function, an initializer and a lambda,
// all before the host's first use, and one variable that only host-only code uses.
// flags: -fgpu-rdc
// copies: 2
// variables: 8
// launches: 1 2 1 2
#include "case.h"

static __device__ int hits[4];
namespace { __constant__ int step = 1; }
static __device__ long quiet;
#ifdef CONTROL
static void touch() { use_variable(hits); use_variable(&step); }
#endif
static __device__ int *cursor = &hits[2];
#ifdef CONTROL
static void touch_cursor() { use_variable(&cursor); }
#endif

static __device__ __attribute__((noinline)) int read() { return hits[1] + step; }
static __global__ void bump(int *out) { out[read() + *cursor] = MARK(1); }
template <class F> __global__ void apply(F f, int *out) { f(out); }

CASE(out) {
  bump<<<1, 1>>>(out);
  apply<<<1, 1>>>([] __device__(int *p) { p[hits[3]] = MARK(2); }, out);
  use_variable(hits);
  use_variable(&step);
  use_variable(&cursor);
#if HOST_ONLY
  use_variable(&quiet);
#endif
}
