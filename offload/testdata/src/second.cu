#include "shapes.h"

namespace {
__global__ void hidden(int *out) { *out = 3; }
}  // namespace

__device__ Wide table[3];
static __global__ void local(int *out) { *out = 2 + table[1].values[0]; }

void touch(const volatile void *) {}

void launch_second(int *out) {
  hidden<<<1, 1>>>(out);
  local<<<1, 1>>>(out);
  fill<int><<<1, 1>>>(out, 2);
}
