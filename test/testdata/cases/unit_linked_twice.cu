// One source, two objects, one program: each keeps its own static kernel and variable.
// flags: -fgpu-rdc
// copies: 2
// variables: 2
// launches: 1 1
// untouched: cuda hip
#include "case.h"

static __device__ int hits;
static void touch() { use_variable(&hits); }
namespace {
__global__ void bump(int *out) { out[hits] = MARK(1); }
}

CASE(out) { touch(); bump<<<1, 1>>>(out); }
