// The host reads constants back from the GPU.
// variables: 2
// only: cuda
#include "case.h"

#ifdef CONTROL
__device__ int limit = 41;
__constant__ int bound = 42;
#else
const __device__ int limit = 41;
__constant__ constexpr int bound = 42;
#endif

CASE(out) {
  read_variable(&limit, out);
  expect("const __device__", out, 41);
  read_variable(&bound, out);
  expect("__constant__ constexpr", out, 42);
}
