// Target overloads and host-device functions that leave every kernel's name alone.
// launches: 1
// untouched: cuda hip
#include "case.h"

__host__ int side() { return 0; }
__device__ int side() { return MARK(1); }
__host__ __device__ int either() { return side(); }

__global__ void ask(int *out) { *out = either(); }

CASE(out) { ask<<<1, 1>>>(out + either()); }
