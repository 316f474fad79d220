// Closures in decltype, in an alias template, and as static members.
// flags: -std=c++20
// launches: 2 1 3 4 5 6
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

#if HOST_ONLY
using Trace = decltype([](int *) {});
static Trace trace;
#endif
using First = decltype([] __device__(int *p) { *p = MARK(1); });
using Second = decltype([] __device__(int *p) { *p = MARK(2); });

template <int N> struct Bodies {
#if HOST_ONLY
  using Trace = decltype([](int *) {});
#endif
  using Body = decltype([] __device__(int *p) { *p = MARK(N); });
  static constexpr auto member = [] __device__(int *p) { *p = MARK(N + 2); };
};

CASE(out) {
  apply<<<1, 1>>>(Second(), out);
  apply<<<1, 1>>>(First(), out);
  apply<<<1, 1>>>(Bodies<3>::Body(), out);
  apply<<<1, 1>>>(Bodies<4>::Body(), out);
  apply<<<1, 1>>>(Bodies<3>::member, out);
  apply<<<1, 1>>>(Bodies<4>::member, out);
}
