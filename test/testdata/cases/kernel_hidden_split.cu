// Each side gives the wrapper another lambda, and both lambdas have one number.
// flags: -std=c++20
// launches: 1
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <class F> void submit(F, int *out) { apply<<<1, 1>>>([] __device__(int *p) { F()(p); }, out); }

CASE(out) {
#if HOST_ONLY
  [](int *p) { use_host(p); }(out);
#endif
  auto first = [] __device__(int *p) { *p = MARK(1); };
  auto second = [] __device__(int *p) { *p = MARK(2); };
#if HOST_ONLY
  submit(first, out);
#else
  submit(second, out);
#endif
}
