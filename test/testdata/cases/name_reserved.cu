// Names that PTX keeps for itself, for kernels, variables and device functions.
// untouched: hip
// flags: -g
// variables: 3
// launches: 1 2
#include "case.h"

#ifdef CONTROL
#define _ underscore
#define WARP_SZ warp_size
#define function_name function
#define inlined_at inlined
#define LABEL(text)
#else
#define LABEL(text) asm(text)
#endif

__device__ int _;
__constant__ short WARP_SZ = 32;
__device__ long versioned LABEL("lib.v2.state");
extern "C" __device__ __attribute__((noinline)) int inlined_at(int i) { return i + _; }
__device__ int helper(int) LABEL("lib.helper");
__device__ __attribute__((noinline)) int helper(int i) { return i + versioned; }

extern "C" __global__ void function_name(int *out) { out[inlined_at(WARP_SZ)] = MARK(1); }
__global__ void labelled(int *) LABEL("lib.kernel");
__global__ void labelled(int *out) { out[helper(*out)] = MARK(2); }

CASE(out) {
  use_variable(&_);
  use_variable(&WARP_SZ);
  use_variable(&versioned);
  function_name<<<1, 1>>>(out);
  labelled<<<1, 1>>>(out);
}
