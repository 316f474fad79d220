// Splits in types that debug information describes last, or not by default.
// refuses: by_constructor by_extern by_packing by_enum by_union by_vtable
// launches: 1 2 3 4 5 6
#include "case.h"

struct Homed {
  Homed();
#if HOST_ONLY
  int a, b;
#else
  int b, a;
#endif
};
template <class T> struct Shared { T value[HOST_ONLY ? 2 : 4]; };
extern template struct Shared<int>;
#if HOST_ONLY
#pragma pack(push, 2)
#endif
struct Packed { char a; int b; };
#if HOST_ONLY
#pragma pack(pop)
enum Mode : char {};
#else
enum Mode : int {};
#endif
union Either { char bytes[HOST_ONLY ? 8 : 16]; int word; };
struct Shape {
#if HOST_ONLY
  virtual void describe() {}
#endif
  long sides;
};

__global__ void by_constructor(Homed, int *out) { *out = MARK(1); }
__global__ void by_extern(Shared<int>, int *out) { *out = MARK(2); }
__global__ void by_packing(char, Packed, int *out) { *out = MARK(3); }
__global__ void by_enum(Mode, int *out) { *out = MARK(4); }
__global__ void by_union(Either, int *out) { *out = MARK(5); }
__global__ void by_vtable(Shape, int *out) { *out = MARK(6); }

CASE(out) {
  by_constructor<<<1, 1>>>(*reinterpret_cast<Homed *>(out), out);
  by_extern<<<1, 1>>>({}, out);
  by_packing<<<1, 1>>>(0, {}, out);
  by_enum<<<1, 1>>>({}, out);
  by_union<<<1, 1>>>({}, out);
  by_vtable<<<1, 1>>>({}, out);
}
