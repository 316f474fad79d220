// The device never sees the variable, so there is nothing to emit.
// refuses: ghost
// variables: 1
#include "case.h"

#if HOST_ONLY
__device__ int ghost;
#endif

CASE(out) {
#if HOST_ONLY
  use_variable(&ghost);
#endif
}
