// Closures at file scope, numbered as each pass meets them, behind a wrapper that captures nothing.
// flags: -std=c++20
// launches: 2 1 3
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <class F> void submit(F, int *out) { apply<<<1, 1>>>([] __device__(int *p) { F()(p); }, out); }

#if HOST_ONLY
static auto trace = [](int *p) { use_host(p); };
#endif
static auto first = [] __device__(int *p) { *p = MARK(1); };
static auto second = [] __device__(int *p) { *p = MARK(2); };
static auto third = [] __device__(int *p) { *p = MARK(3); };

CASE(out) {
  submit(second, out);
  submit(first, out);
  submit(third, out);
}
