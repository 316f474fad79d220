// Renumbered closures in names that hold constraints and expressions.
// flags: -std=c++20
// launches: 1 2 3 4 5 6 7 8
#include "case.h"

template <class F> concept Small = sizeof(F) < 64;
template <bool> struct Enable { using type = void; };
template <Small F> __global__ void by_concept(F f, int *out) { f(out); }
template <class F> requires Small<F> && requires(F f) { { sizeof f } noexcept -> Small; typename Enable<true>::type; }
__global__ void by_clause(F f, int *out) { f(out); }
template <class F, typename Enable<(sizeof(F) > 0 && alignof(F) < 9)>::type * = nullptr>
__global__ void by_enable(F f, decltype(&f, static_cast<int *>(nullptr)) out) { f(out); }

CASE(out) {
#if HOST_ONLY
  [](int *p) { use_host(p); }(out);
  []<Small T>(T *) {}(out);
#endif
  by_concept<<<1, 1>>>([] __device__(int *p) { *p = MARK(1); }, out);
  by_concept<<<1, 1>>>([] __device__(int *p) { *p = MARK(2); }, out);
  by_clause<<<1, 1>>>([] __device__(int *p) { *p = MARK(3); }, out);
  by_clause<<<1, 1>>>([] __device__(int *p) { *p = MARK(4); }, out);
  by_enable<<<1, 1>>>([] __device__(int *p) { *p = MARK(5); }, out);
  by_enable<<<1, 1>>>([] __device__(int *p) { *p = MARK(6); }, out);
  by_concept<<<1, 1>>>([] __device__<Small T>(T *p) { *p = MARK(7); }, out);
  by_concept<<<1, 1>>>([] __device__<Small T>(T *p) { *p = MARK(8); }, out);
}
