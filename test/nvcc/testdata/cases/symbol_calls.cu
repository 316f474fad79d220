// The runtime cannot look any of these up.
// headers: toolkit
// warns: [separate-variable] coefficients "gain" pointer part
// launches: 1
#include "case.h"

constexpr float coefficients[2] = {1, 2};
__device__ float gain, weights[2];

void retune(const float *values) {
  cudaMemcpyToSymbol(coefficients, values, sizeof coefficients);
  cudaMemcpyToSymbol("gain", values, sizeof gain);
  ::cudaMemcpyToSymbol(&gain, values, sizeof gain);
  cudaMemcpyToSymbol(weights[1], values, sizeof gain);
}

__global__ void filter(int *out) { *out = MARK(1); }

CASE(out) { filter<<<1, 1>>>(out); }
