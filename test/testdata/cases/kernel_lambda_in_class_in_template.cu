// Lambdas in members of local classes of one name, from one macro, in several instantiations.
// launches: 1 2 11 12
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

#define STAGE(n) { struct Stage { static void run(int *out) { apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(n); }, out); } }; Stage::run(out); }
#define STAGES(n) STAGE(n + 1) STAGE(n + 2)

template <int N> void run(int *out) {
#if HOST_ONLY
  { struct Stage {} stage; use_host(&stage); }
#endif
  STAGES(N)
}

CASE(out) { run<0>(out); run<10>(out); }
