// Every split in a file is reported in one run, down to the first member that differs.
// refuses: [layout-mismatch] by_nested tail by_base Left by_bits mode by_alignment by_array cells
// launches: 1 2 3 4 5
#include "case.h"

struct Inner {
  char head;
#if HOST_ONLY
  short tail;
#else
  char tail;
#endif
};
struct Outer { long id; Inner inner; };

struct Left { int left; };
struct Right { int right; };
#if HOST_ONLY
struct Derived : Left, Right {};
#else
struct Derived : Right, Left {};
#endif

struct Flags { unsigned mode : HOST_ONLY ? 3 : 4, rest : 8; };
struct alignas(HOST_ONLY ? 8 : 16) Aligned { char bytes[16]; };
struct Tile { int cells[HOST_ONLY ? 4 : 8]; };

__global__ void by_nested(Outer, int *out) { *out = MARK(1); }
__global__ void by_base(Derived, int *out) { *out = MARK(2); }
__global__ void by_bits(Flags, int *out) { *out = MARK(3); }
__global__ void by_alignment(char, Aligned, int *out) { *out = MARK(4); }
template <class T> __global__ void by_array(T, int *out) { *out = MARK(5); }

CASE(out) {
  by_nested<<<1, 1>>>({}, out);
  by_base<<<1, 1>>>({}, out);
  by_bits<<<1, 1>>>({}, out);
  by_alignment<<<1, 1>>>(0, {}, out);
  by_array<<<1, 1>>>(Tile{}, out);
}
