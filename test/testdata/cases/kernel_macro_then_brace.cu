// The same, where a brace follows the macro as it would a lambda's parameters.
// refuses: apply
// launches: 1
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

#if HOST_ONLY
#define BODY [] __device__(int *p) { *p = MARK(1); }
#else
#define BODY [] __device__(int *p) { *p = MARK(2); }
#endif

template <class F> bool launch(F f, int *out) { apply<<<1, 1>>>(f, out); return true; }

CASE(out) {
  if (launch(BODY, out)) { use_host(out); }
}
