// Only the host launches an instance with an auto template argument, from within a template.
// launches: 1 2
#include "case.h"

template <auto V> struct Constant { static constexpr auto value = V; };
template <class C> __global__ void fill(int *out, C) { *out = MARK(C::value); }
template <class C> void launch(int *out, C c) { fill<<<1, 1>>>(out, c); }

CASE(out) {
  launch(out, Constant<1L>{});
#if HOST_ONLY
  launch(out, Constant<2>{});
#endif
}
