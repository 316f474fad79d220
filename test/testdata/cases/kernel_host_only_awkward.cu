// Host-only instantiations whose arguments are hard to write again.
// flags: -std=c++20
// launches: 1 2 3 4 5 6 6 8 9 10
#include "case.h"

struct Shape { int rows, columns; };
class Vault {
  struct Secret { char bytes[3]; };
 public:
  static Secret make() { return {}; }
};
typedef struct { char bytes[4]; } Plain;
enum class Wide : unsigned long { top = ~0ul };

template <char C> __global__ void letter(int *out) { *out = MARK(C - '\''); }
template <Shape S> __global__ void shaped(int *out) { *out = MARK(S.rows * S.columns); }
template <class T> __global__ void sized(T, int *out) { *out = MARK(sizeof(T)); }
template <class T> __global__ void sized(T, int, int *out) { *out = MARK(sizeof(T) + 1); }
template <auto V> __global__ void any(int *out) { *out = MARK(bool(V) ? 6 : 0); }
template <class T> requires(sizeof(T) == 8) __global__ void constrained(int *out) { *out = MARK(8); }
template <class T> requires(sizeof(T) != 8) __global__ void constrained(int *out) { *out = MARK(9); }
template <double D> __global__ void real(int *out) { *out = MARK(int(D * 4)); }

CASE(out) {
#if HOST_ONLY
  letter<'('><<<1, 1>>>(out);
  shaped<Shape{1, 2}><<<1, 1>>>(out);
  sized<<<1, 1>>>(Vault::make(), out);
  sized<<<1, 1>>>(Plain(), out);
  sized<<<1, 1>>>(1, 0, out);
  any<~0ul><<<1, 1>>>(out);
  any<Wide::top><<<1, 1>>>(out);
  constrained<long><<<1, 1>>>(out);
  constrained<int><<<1, 1>>>(out);
  real<2.5><<<1, 1>>>(out);
#endif
}
