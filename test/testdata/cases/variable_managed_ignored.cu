// Clang ignores the attribute in CUDA, so the host would use a copy of its own.
// only: cuda
// headers: toolkit
// warns: [managed-ignored] tally
// variables: 1
// launches: 1
#include "case.h"

#ifdef CONTROL
__device__ int tally;
#else
__device__ __managed__ int tally;
#endif

__global__ void count() { tally = MARK(1); }

CASE(out) { count<<<1, 1>>>(); *out = tally; }
