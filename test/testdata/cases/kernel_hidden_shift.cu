// The wrapper's closure captures nothing, so only its enclosing instantiation says what it runs.
// flags: -std=c++20
// launches: 1 2 3
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <class F> void submit(F, int *out) { apply<<<1, 1>>>([] __device__(int *p) { F()(p); }, out); }

CASE(out) {
#if HOST_ONLY
  [](int *p) { use_host(p); }(out);
#endif
  submit([] __device__(int *p) { *p = MARK(1); }, out);
  submit([] __device__(int *p) { *p = MARK(2); }, out);
  submit([] __device__(int *p) { *p = MARK(3); }, out);
}
