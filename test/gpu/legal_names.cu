// Names that C++ allows and PTX does not.
// launches: 1 2
// variables: 1
// only: cuda
#include "case.h"

#ifdef CONTROL
#define größe size
#define WARP_SZ warp_size
#define LABEL "lib_scale"
#else
#define LABEL "lib.scale"
#endif

__device__ int scale asm(LABEL);
__global__ void größe(int *out) { out[0] = MARK(1), out[1] = scale; }
extern "C" __global__ void WARP_SZ(int *out) { *out = MARK(2); }

CASE(out) {
  write_variable(&scale, 5);
  größe<<<1, 1>>>(out);
  expect("Unicode kernel", out, MARK(1));
  expect("variable with a dot", out + 1, 5);
  WARP_SZ<<<1, 1>>>(out);
  expect("reserved name", out, MARK(2));
}
