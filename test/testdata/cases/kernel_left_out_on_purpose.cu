// A kernel for newer GPUs only, which the program would choose at run time.
// warns: tensor
// launches: 1
#include "case.h"

__global__ void general(int *out) { *out = MARK(1); }
#if HOST_ONLY || NEWER_GPU_ONLY
__global__ void tensor(int *out) { *out = MARK(2); }
#endif

CASE(out) { general<<<1, 1>>>(out); }
