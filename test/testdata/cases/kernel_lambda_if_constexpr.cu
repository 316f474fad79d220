// The function's tokens are the same on both sides, but a discarded branch renumbers its lambdas.
// launches: 1 2 3
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
constexpr bool tracing = HOST_ONLY;

#define LAUNCH(n) apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(n); }, out)

template <int N> void run(int *out) {
  if constexpr (tracing && N) [](int *p) { use_host(p); }(out);
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(N); }, out);
  LAUNCH(N + 1); LAUNCH(N + 2);
}

CASE(out) { run<1>(out); }
