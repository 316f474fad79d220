// Only variables that live on the device and that the host can reach are registered.
// variables: 4
// absent: on_both unreached
// launches: 1
// untouched: cuda hip
#include "case.h"

int on_host;
constexpr int on_both = 3;
inline constexpr int on_both_inline = 4;
__device__ int global;
inline __constant__ constexpr int pinned = 5;
static __device__ int file_local;
static __device__ int unreached;
template <class T> __device__ T per_type;

__global__ void touch(int *out) { out[global] = MARK(1); }

CASE(out) {
  use_host(&on_host);
  use_host(&on_both);
  use_host(&on_both_inline);
  use_variable(&global);
  use_variable(&pinned);
  use_variable(&file_local);
  use_variable(&per_type<double>);
  touch<<<1, 1>>>(out);
}
