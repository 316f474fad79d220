// twincc spells these template arguments from debug information, to have the GPUs build the instances.
// flags: -std=c++17
// launches: 1 1 1 2
#include "case.h"

enum class Wide : unsigned char { high = 200 };
struct S { int m; };
template <class...> struct List {};
template <template <class...> class> struct Of {};

template <class...> __global__ void types(int *out) { *out = MARK(1); }
template <auto...> __global__ void values(int *out) { *out = MARK(2); }

CASE(out) {
#if HOST_ONLY
  types<><<<1, 1>>>(out);
  types<const volatile int *const, int *__restrict *, const int &&, const int[2][3], int (*)[3], int *[2], int[]><<<1, 1>>>(out);
  types<void (*)(const float *, ...), int S::*const, int (S::*)(int) const &, int(int) const, List<List<>>, Of<List>><<<1, 1>>>(out);
  values<true, 'a', 4000000000u, ~0ul, -2147483647 - 1, Wide::high><<<1, 1>>>(out);
#endif
}
