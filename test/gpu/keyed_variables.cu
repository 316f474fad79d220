// A variable template is keyed by renumbered lambdas.
// launches: 1 2
// variables: 2
// only: cuda
#include "case.h"

template <class F> __device__ int setting;
template <class F> __global__ void apply(F f, int *out) { f(out), out[1] = setting<F>; }

template <class F> void submit(F f, int value, int *out) {
  write_variable(&setting<F>, value);
  apply<<<1, 1>>>(f, out);
  expect("the lambda's own variable", out + 1, value);
}

CASE(out) {
#if HOST_ONLY
  [](int *p) { use_host(p); }(out);
#endif
  submit([] __device__(int *p) { *p = MARK(1); }, 10, out);
  expect("first lambda", out, MARK(1));
  submit([] __device__(int *p) { *p = MARK(2); }, 20, out);
  expect("second lambda", out, MARK(2));
}
