// The sides capture different variables of one size, and members of two bases swap under one name.
// refuses: left by_bases
// launches: 1 2
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

template <int N> struct Leaf { int value; };
#if HOST_ONLY
struct Tuple : Leaf<0>, Leaf<1> {};
#else
struct Tuple : Leaf<1>, Leaf<0> {};
#endif
__global__ void by_bases(Tuple t, int *out) { out[t.Leaf<0>::value] = MARK(2); }

CASE(out) {
  int left = 0, right = 1;
  apply<<<1, 1>>>([=] __device__(int *p) {
#if HOST_ONLY
    p[left] = MARK(1);
#else
    p[right] = MARK(1);
#endif
  }, out);
  by_bases<<<1, 1>>>({}, out);
}
