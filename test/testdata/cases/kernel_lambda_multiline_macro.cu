// Lambdas in the arguments of macros that span lines, repeat them and reverse them.
// launches: 2 1 3 3 4
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

#define LAUNCH(...) apply<<<1, 1>>>(__VA_ARGS__, out)
#define REVERSED(a, b) LAUNCH(b); LAUNCH(a)
#define TWICE(a) LAUNCH(a); LAUNCH(a)
#define DEVICE_LAMBDA [=] __device__

CASE(out) {
#if HOST_ONLY
  [](int *p) { use_host(p); }(out);
#endif
  REVERSED(
      [] __device__(int *p) { *p = MARK(1); },
      [] __device__(int *p) { *p = MARK(2); });
  TWICE(DEVICE_LAMBDA(int *p) {
    *p = MARK(3);
  });
  LAUNCH(

      DEVICE_LAMBDA(int *p) { *p = MARK(4); });
}
