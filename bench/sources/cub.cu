// The least that a file which uses CUB can be.
#include <cub/cub.cuh>

__global__ void fill(int *p) { *p = 1; }
