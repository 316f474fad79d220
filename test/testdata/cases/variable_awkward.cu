// Host-only uses of members, references to other variables, and arrays of unknown bound.
// variables: 5
#include "case.h"

namespace a { static __device__ int same[2]; }
namespace b { static __device__ long same[3]; }
static __device__ int target;
static __device__ int *pointer = &target;
static __constant__ char text[] = "twelve chars";
template <int N> static __device__ int sized[N];

CASE(out) {
#if HOST_ONLY
  use_variable(a::same);
  use_variable(b::same);
  use_variable(&pointer);
  use_variable(text);
  use_variable(sized<3>);
#endif
}
