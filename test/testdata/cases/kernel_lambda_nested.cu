// Lambdas inside lambdas, generic ones among them, renumbered at each level.
// launches: 1 2 3 4 5 6
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <int N> struct Number { static constexpr int value = N; };

CASE(out) {
#if HOST_ONLY
  auto first = [] {};
#endif
  [&] {
#if NEWER_GPU_ONLY
    auto second = [] {};
#endif
    [&] { apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(1); }, out); }();
    [&] { apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(2); }, out); }();
  }();
  auto generic = [&](auto number) {
#if HOST_ONLY
    auto third = [](auto *) {};
#endif
    apply<<<1, 1>>>([] __device__(auto *p) { *p = MARK(decltype(number)::value); }, out);
    apply<<<1, 1>>>([] __device__(auto *p) { *p = MARK(decltype(number)::value + 1); }, out);
  };
  generic(Number<3>());
  generic(Number<5>());
}
