// With second.cu, a correct program that registers one of everything.
#include "shapes.h"

__device__ int counters[24];
__constant__ float weights[3] = {1, 2, 3};
static __device__ char flag;
#if defined(__NVCC__) || defined(__HIP__)
__managed__ long total = 5;
#endif

__global__ void mixed(char c, int *out, Wide wide, short s) { *out = c + s + wide.values[2] + counters[c] + weights[s]; }
__global__ void never_launched(int *out) { *out = 7; }
extern "C" __global__ void plain() {}
static __global__ void local(int *out) { *out = 1; }

int main(int argc, char **) {
  if (argc < 2) return 0;
  touch(&flag);
#if defined(__NVCC__) || defined(__HIP__)
  total++;
#endif
  mixed<<<1, 1>>>(0, nullptr, Wide(), 0);
  plain<<<1, 1>>>();
  local<<<1, 1>>>(nullptr);
  fill<float><<<1, 1>>>(nullptr, 1);
  fill<int><<<1, 1>>>(nullptr, 1);
  launch_second(nullptr);
}
