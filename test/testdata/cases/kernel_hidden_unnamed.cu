// Working code: unnamed classes that only a wrapper's template argument holds.
// untouched: cuda hip
// launches: 1 2
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <class T> void submit(T, int *out) { apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(sizeof(T)); }, out); }

CASE(out) {
  struct { char bytes[1]; } one;
  struct { char bytes[2]; } two;
  submit(one, out);
  submit(two, out);
}
