// A variable template takes its name from a renumbered closure. The sizes tell the two apart.
// variables: 2
// launches: 1 2
#include "case.h"

template <class F> __device__ char scratch[sizeof(F)];
template <class F> __global__ void apply(F f, int *out) { f(out + scratch<F>[0]); }

template <class F> void run(F f, int *out) {
  use_variable(scratch<F>);
  apply<<<1, 1>>>(f, out);
}

CASE(out) {
  short narrow = 0;
  long wide = 0;
#if HOST_ONLY
  [](int *p) { use_host(p); }(out);
#endif
  run([=] __device__(int *p) { p[narrow] = MARK(1); }, out);
  run([=] __device__(int *p) { p[wide] = MARK(2); }, out);
}
