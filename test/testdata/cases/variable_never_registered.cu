// Variables that the host cannot reach on the device: declarations, shared memory, and the
// separate copies of constants and static locals.
// untouched: cuda hip
// variables: 1
// absent: host_copy
// launches: 1
#include "case.h"

extern __device__ int elsewhere;
extern __shared__ int dynamic[];
__device__ int registered;
constexpr int lookup[4] = {4, 3, 2, 1};
constexpr int host_copy[2] = {1, 2};
struct Limits { static constexpr int host_copy_too = 5; };

__host__ __device__ inline int next() {
  static int calls;
  return ++calls;
}

__global__ void work(int *out) {
  __shared__ int tile[8];
  static int runs;
  tile[*out] = lookup[*out] + dynamic[0] + ++runs;
  out[next() + tile[registered]] = MARK(1);
}

CASE(out) {
  use_host(lookup);
  use_host(host_copy);
  use_host(&Limits::host_copy_too);
  work<<<1, 1>>>(out + next());
}
