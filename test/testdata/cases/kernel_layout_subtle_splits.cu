// Splits that leave every size as it is.
// refuses: by_bounds by_small_enumeration by_enumerator by_base by_width by_encoding beside_builtin beside_wide
// launches: 1 2 3 4 5 6 7 8
#include "case.h"

template <bool, class A, class B> struct Choose { using type = A; };
template <class A, class B> struct Choose<false, A, B> { using type = B; };
template <class Host, class Device> using BySide = typename Choose<HOST_ONLY, Host, Device>::type;
constexpr int side = HOST_ONLY;

struct Tile { char at[side ? 8 : 2][side ? 2 : 8]; };
enum class Small : char { add = side, multiply = 1 - side };
struct Operations { Small each[3]; };
enum Moved { first, second = side ? 4 : 8, third = 16 };
struct Left { BySide<int, float> value; };
struct Right { BySide<float, int> value; };
struct Both : Left, Right {};
struct Flags { unsigned mode : 3 + side, rest : 8; };
namespace mine {
struct half_t { unsigned short bits; };
struct bfloat16_t { unsigned short bits; };
}  // namespace mine
struct Scale { BySide<mine::half_t, mine::bfloat16_t> alpha; };
struct Launch { dim3 grid; BySide<int, float> count; };
struct Huge { __int128 big; BySide<int, float> count; };

__global__ void by_bounds(Tile, int *out) { *out = MARK(1); }
__global__ void by_small_enumeration(Operations, int *out) { *out = MARK(2); }
__global__ void by_enumerator(Moved, int *out) { *out = MARK(3); }
__global__ void by_base(Both, int *out) { *out = MARK(4); }
__global__ void by_width(Flags, int *out) { *out = MARK(5); }
__global__ void by_encoding(Scale, int *out) { *out = MARK(6); }
__global__ void beside_builtin(Launch, int *out) { *out = MARK(7); }
__global__ void beside_wide(Huge, int *out) { *out = MARK(8); }

CASE(out) {
  by_bounds<<<1, 1>>>({}, out);
  by_small_enumeration<<<1, 1>>>({}, out);
  by_enumerator<<<1, 1>>>({}, out);
  by_base<<<1, 1>>>({}, out);
  by_width<<<1, 1>>>({}, out);
  by_encoding<<<1, 1>>>({}, out);
  beside_builtin<<<1, 1>>>({}, out);
  beside_wide<<<1, 1>>>({}, out);
}
