// Constants whose address the host takes. The device folds its own uses away.
// variables: 4
// launches: 1
#include "case.h"

#ifdef CONTROL
#define CONST
#else
#define CONST const
#endif

CONST __device__ int limit = 3;
CONST __device__ double weights[4] = {1, 2, 3, 4};
__constant__ constexpr short radius = 2;
namespace config { static const __constant__ long seed = 99; }

__global__ void read(int *out) { out[limit + radius] = MARK(1); }

CASE(out) {
  use_variable(&limit);
  use_variable(weights);
#if HOST_ONLY
  use_variable(&radius);
  use_variable(&config::seed);
#endif
  read<<<1, 1>>>(out);
}
