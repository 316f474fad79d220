// The portability-layer pattern: the kernel's own lambda has one source position for
// every caller, and the renumbered lambda shows only in its enclosing instantiation.
// launches: 1 2
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

template <class Body> void for_all(Body body, int *out) {
  apply<<<1, 1>>>([=] __device__(int *p) { body(p + 1); }, out);
}

CASE(out) {
#if HOST_ONLY
  auto trace = [](int *p) { use_host(p); };
  trace(out);
#endif
  for_all([] __device__(int *p) { *p = MARK(1); }, out);
  for_all([] __device__(int *p) { *p = MARK(2); }, out);
}
