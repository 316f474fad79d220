// A pack that is no part of any name gives the sides different closures from one lambda.
// refuses: apply
// launches: 1 2
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <int... N> struct List {};
#if HOST_ONLY
using Sizes = List<1, 2>;
#else
using Sizes = List<2, 3>;
#endif

template <int... N> void run(List<N...>, int *out) { (apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(N); }, out), ...); }

CASE(out) { run(Sizes(), out); }
