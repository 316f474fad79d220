// Each side sees one lambda and gives it the same name, but they are two lambdas.
// refuses: apply
// launches: 1
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

CASE(out) {
#if HOST_ONLY
  auto body = [] __device__(int *p) { *p = MARK(1); };
#else
  auto body = [] __device__(int *p) { *p = MARK(2); };
#endif
  apply<<<1, 1>>>(body, out);
}
