// No GPU has the kernel at all.
// refuses: vanish
// launches: 1
#include "case.h"

#if HOST_ONLY
__global__ void vanish(int *out) { *out = MARK(1); }
#endif

CASE(out) {
#if HOST_ONLY
  vanish<<<1, 1>>>(out);
#endif
}
