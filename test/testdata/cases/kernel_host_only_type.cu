// The device has no such type, so it cannot build the instantiation.
// refuses: store
// launches: 1
#include "case.h"

template <class T> __global__ void store(T, int *out) { *out = MARK(1); }

#if HOST_ONLY
struct Sample { int value; };
#endif

CASE(out) {
#if HOST_ONLY
  store<<<1, 1>>>(Sample{}, out);
#endif
}
