// One closure, but its captures are laid out in the order of their first use.
// refuses: [layout-mismatch] apply width
// launches: 1
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

CASE(out) {
  int width = 1, height = 2;
  apply<<<1, 1>>>([=] __device__(int *p) {
#if DEVICE_ONLY
    p += height;
#endif
    p[width * 2 + height] = MARK(1);
  }, out);
}
