// Closures as template values, and as a default template argument.
// flags: -std=c++20
// launches: 1 2 3
#include "case.h"

template <auto F> __global__ void call(int *out) { F(out); }

CASE(out) {
#if HOST_ONLY
  [](int *p) { use_host(p); }(out);
#endif
  constexpr auto first = [] __device__(int *p) { *p = MARK(1); };
  constexpr auto second = [] __device__(int *p) { *p = MARK(2); };
  call<first><<<1, 1>>>(out);
  call<second><<<1, 1>>>(out);
  call<[] __device__(int *p) { *p = MARK(3); }><<<1, 1>>>(out);
}
