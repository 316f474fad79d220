// Managed variables that are static, or that only the host uses, in two copies of one file.
// only: hip
// flags: -fgpu-rdc
// untouched: hip
// copies: 2
// variables: 4
// launches: 1 1
#include "case.h"

static __managed__ int tally[4];
static __managed__ long host_side;

static __global__ void count() { tally[0] = MARK(1); }

CASE(out) {
  count<<<1, 1>>>();
  use_variable(tally);
#if HOST_ONLY
  use_variable(&host_side);
#endif
}
