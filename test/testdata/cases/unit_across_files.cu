// One file defines what the other declares. Each has statics of the same names.
// flags: -fgpu-rdc
// units: 2
// untouched: cuda hip
// variables: 3
// launches: 1 11 1 12
#include "case.h"

extern __device__ int total;
__device__ int offset();
__global__ void exported(int *out);

#if UNIT == 1
__device__ int total;
__global__ void exported(int *out) { out[offset()] = MARK(1); }
#else
__device__ int offset() { return total; }
#endif

static __device__ char own[UNIT * 8];
static void touch() { use_variable(own); use_variable(&total); }
static __global__ void local(int *out) { out[own[total]] = MARK(10 + UNIT); }

CASE(out) { touch(); exported<<<1, 1>>>(out); local<<<1, 1>>>(out); }
