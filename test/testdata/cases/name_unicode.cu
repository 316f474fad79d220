// Legal C++ identifiers that PTX cannot spell.
// variables: 1
// launches: 1
// only: cuda
#include "case.h"

#ifdef CONTROL
#define größe size
#define übung exercise
#endif

__device__ int größe;
__global__ void übung(int *out) { out[größe] = MARK(1); }

CASE(out) { use_variable(&größe); übung<<<1, 1>>>(out); }
