// Only host-only code writes these. The kernel must not assume that they keep their first values.
// launches: 1
// variables: 3
// only: cuda
#include "case.h"

static __device__ int scale = 1;
namespace { __constant__ int offset = 2; }
template <class T> __device__ T spare = 3;

__global__ void combine(int *out) { out[0] = MARK(1), out[1] = scale * 100 + offset; }

CASE(out) {
#if HOST_ONLY
  write_variable(&scale, 7);
  write_variable(&offset, 9);
  read_variable(&spare<int>, out + 2);
#endif
  combine<<<1, 1>>>(out);
  expect("values that the host wrote", out + 1, 709);
  expect("variable that no kernel uses", out + 2, 3);
}
