// One macro use, but each side has its own definition and so its own lambda.
// refuses: apply
// launches: 1
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

#if HOST_ONLY
#define BODY [] __device__(int *p) { *p = MARK(1); }
#else
#define BODY [] __device__(int *p) { *p = MARK(2); }
#endif

CASE(out) { apply<<<1, 1>>>(BODY, out); }
