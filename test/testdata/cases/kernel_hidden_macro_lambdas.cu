// Only the host launches the lambdas of one line, and their tokens depend on the pass, as with an assert.
// launches: 1 2 3 4
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

template <class F> void run(F f, int *out) {
#if HOST_ONLY || defined(CONTROL)
  apply<<<1, 1>>>(f, out);
#endif
}

#if DEVICE_PASS
#define CHECK(x)
#else
#define CHECK(x) (void)(x)
#endif
#define RUN(n) run([] __device__(int *p) { CHECK(p); *p = MARK(n); }, out)
#define ONE(n) case n: { constexpr int N = n; RUN(N); break; }

static void dispatch(int kind, int *out) {
  switch (kind) { ONE(3) ONE(4) }
}

CASE(out) {
  RUN(1); RUN(2);
  dispatch(3, out);
  dispatch(4, out);
}
