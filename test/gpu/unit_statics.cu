// Two objects of one source each keep their own static, which a kernel uses before the host does.
// flags: -fgpu-rdc
// copies: 2
// launches: 1 1
// variables: 2
// only: cuda
#include "case.h"

static __device__ int counter;
#ifdef CONTROL
[[maybe_unused]] static void touch() { write_variable(&counter, 0); }
#endif
static __global__ void count(int *out) { *out = MARK(1), counter++; }

CASE(out) {
  count<<<1, 1>>>(out);
  read_variable(&counter, out + 1);
  expect("this object's counter", out + 1, 1);
}
