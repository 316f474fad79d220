// Arguments that the two targets' calling conventions pass differently, with equal bytes.
// headers: toolkit
// untouched: cuda hip
// launches: 1 2 3 4
#include "case.h"

struct Empty {};
struct Bits : Empty { unsigned low : 3, : 0, high : 9; bool flag; };
union Either { float f; char bytes[12]; };
struct alignas(32) Wide { Bits bits[2]; Either either; struct { short x, y; }; };
struct __attribute__((packed)) Tight { char c; long l; };
struct Owner { __host__ __device__ Owner() {} __host__ __device__ Owner(const Owner &) {} int *data; };
enum class Small : char {};

__global__ void records(Empty, Bits, Either, Wide, Tight, Owner, int *out) { *out = MARK(1); }
__global__ void scalars(bool, Small, __int128, int Owner::*, decltype(nullptr), float4, int *out) { *out = MARK(2); }
extern "C" __global__ void __launch_bounds__(64) unmangled(int *__restrict__ out) { *out = MARK(3); }
template <class T> __global__ void special(T *out);
template <> __global__ void special(int *out) { *out = MARK(4); }
__global__ void never_launched() {}

CASE(out) {
  records<<<1, 1>>>({}, {}, {}, {}, {}, {}, out);
  scalars<<<1, 1>>>({}, {}, {}, {}, {}, {}, out);
  unmangled<<<1, 1>>>(out);
  auto through_pointer = special<int>;
  through_pointer<<<1, 1>>>(out);
}
