// Only the host asks for fill<2>.
// launches: 1 2
// only: cuda
#include "case.h"

template <int N> __global__ void fill(int *out) { *out = MARK(N); }

CASE(out) {
  fill<1><<<1, 1>>>(out);
  expect("instance that every pass asks for", out, MARK(1));
#if HOST_ONLY
  fill<2><<<1, 1>>>(out);
#endif
  expect("instance that the host asks for", out, MARK(2));
}
