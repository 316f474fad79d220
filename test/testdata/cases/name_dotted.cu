// Two names that must stay apart once the dot is gone.
// variables: 2
// launches: 1
// untouched: hip
#include "case.h"

#ifdef CONTROL
__device__ int first;
#else
__device__ int first asm("lib.state");
#endif
__device__ long second asm("lib_$_state");

__global__ void read_both(int *out) { out[first + second] = MARK(1); }

CASE(out) { use_variable(&first); use_variable(&second); read_both<<<1, 1>>>(out); }
