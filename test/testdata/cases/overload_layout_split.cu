// Each pass prefers its own overload, and the choice reaches an argument's layout.
// refuses: Sum total overload
// launches: 1
#include "case.h"

__host__ double widest(int);
#ifndef CONTROL
__device__ float widest(int);
#endif

__host__ __device__ inline auto sample() { return widest(0); }
struct Sum { decltype(sample()) total; };

__global__ void add(Sum, int *out) { *out = MARK(1); }

CASE(out) { add<<<1, 1>>>(Sum{}, out); }
