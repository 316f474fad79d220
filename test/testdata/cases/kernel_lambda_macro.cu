// Every lambda from one use of a macro has the same position. Order tells them apart, even
// when the macro holds a lambda for one side only.
// launches: 1 2 3 4 5 6 7 8
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

#if HOST_ONLY
#define TRACE() [](int *p) { use_host(p); }(out)
#else
#define TRACE()
#endif
#define LAUNCH(n) apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(n); }, out)
#define THREE(n) LAUNCH(n); LAUNCH(n + 1); LAUNCH(n + 2)
#define TRACED(n) LAUNCH(n); TRACE(); LAUNCH(n + 1)

CASE(out) {
  TRACE();
  THREE(1);
  TRACED(4);
  TRACE(); THREE(6);
}
