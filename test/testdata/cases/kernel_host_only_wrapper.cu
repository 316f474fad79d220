// The host alone instantiates a function that holds the launch and its lambda, and alone
// launches a lambda that both sides saw. The device can build each from the same text.
// launches: 1 2 3
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

template <int N> void wrapper(int *out) {
  apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(N); }, out);
}

CASE(out) {
  wrapper<1>(out);
  auto seen = [] __device__(int *p) { *p = MARK(3); };
#if HOST_ONLY
  wrapper<2>(out);
  apply<<<1, 1>>>(seen, out);
#endif
}
