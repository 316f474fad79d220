// A pack expansion makes many closures from one lambda.
// launches: 1 2 3 4 5 6
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

template <int... N> void run(int *out) {
#if HOST_ONLY
  ([](int *p) { use_host(p + N); }(out), ...);
#endif
  (apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(N); }, out), ...);
}

CASE(out) { run<1, 2, 3>(out); run<4, 5>(out); run<6>(out); }
