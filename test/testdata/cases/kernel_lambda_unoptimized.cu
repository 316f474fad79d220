// At -O0 with debug info the closures' own functions survive, and must follow the kernel's name.
// flags: -O0 -g
// launches: 1 2
#include "case.h"

#define INLINE __attribute__((always_inline))

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <class Body> void for_all(Body body, int *out) {
  apply<<<1, 1>>>([=] __device__ INLINE(int *p) { body(p); }, out);
}

CASE(out) {
  int offset = 1;
#if HOST_ONLY
  [](int *p) { use_host(p); }(out);
#endif
  for_all([=] __device__ INLINE(int *p) { p[offset] = MARK(1); }, out);
  for_all([=] __device__ INLINE(int *p) { p[offset] = MARK(2); }, out);
}
