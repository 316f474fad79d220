// Generated code: #line gives different closures one presumed position.
// launches: 1 2 3
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

CASE(out) {
#if HOST_ONLY
#line 100 "generated.in"
  /*  aligned  */ [] /*       */(int *p) { use_host(p); }(out);
#endif
#line 100 "generated.in"
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(1); }, out);
#line 100 "generated.in"
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(2); }, out);
#line 50 "generated.in"
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(3); }, out);
}
