// Only the host launches these kernels, whose names hold two lambdas.
// launches: 1+2 3+4 5+6 7 8+9
#include "case.h"

template <class... F> __global__ void apply(int *out, F... f) { (f(out += 2), ...); }

template <int N> void both(int *out) {
  auto first = [] __device__(int *p) { *p = MARK(N); };
  auto second = [] __device__(int *p) { *p = MARK(N + 1); };
#if HOST_ONLY
  apply<<<1, 1>>>(out, first, second);
#endif
}

template <class F> void for_all(F f, int *out) {
  auto body = [=] __device__(int *p) { f(p + 1); };
#if HOST_ONLY
  apply<<<1, 1>>>(out, body);
#endif
}

template <class F> void followed(F f, int *out) {
  auto last = [] __device__(int *p) { *p = MARK(9); };
#if HOST_ONLY
  apply<<<1, 1>>>(out, f, last);
#endif
}

CASE(out) {
  auto first = [] __device__(int *p) { *p = MARK(1); };
  auto second = [] __device__(int *p) { *p = MARK(2); };
#if HOST_ONLY
  apply<<<1, 1>>>(out, first, second);
#endif
  expect("first of two lambdas", out + 2, MARK(1));
  expect("second of two lambdas", out + 4, MARK(2));
  both<3>(out);
  expect("lambdas of a template", out + 4, MARK(4));
  both<5>(out);
  expect("lambdas of its other instance", out + 4, MARK(6));
  for_all([] __device__(int *p) { *p = MARK(7); }, out);
  expect("wrapped lambda", out + 3, MARK(7));
  followed([] __device__(int *p) { *p = MARK(8); }, out);
  expect("lambda of the caller", out + 2, MARK(8));
  expect("lambda of the callee", out + 4, MARK(9));
}
