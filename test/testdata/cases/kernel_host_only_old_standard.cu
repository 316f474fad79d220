// Host-only launches in C++14, with the short macro names that builds often define.
// flags: -std=c++14 -DT=float -DId=1 -Dget=fetch -Wall -Wextra -Werror
// launches: 1 2
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <int N> __global__ void fill(int *out) { *out = MARK(N); }

CASE(out) {
  auto body = [] __device__(int *p) { *p = MARK(2); };
  (void)body;
#if HOST_ONLY
  fill<1><<<1, 1>>>(out);
  apply<<<1, 1>>>(body, out);
#endif
}
