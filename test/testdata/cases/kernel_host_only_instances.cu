// Instantiations that only the host asks for, with every kind of argument and scope.
// launches: 1 2 3 4 5 6 7 8
#include "case.h"

namespace lib {
inline namespace v2 {
enum class Mode : unsigned char { fast = 2 };
template <class T> struct Pair { T a, b; };
template <class T> __global__ void sized(T *, int *out) { *out = MARK(sizeof(T)); }
template <Mode M, bool B, long L> __global__ void valued(int *out) { *out = MARK(int(M) + B + L); }
template <class... T> __global__ void counted(int *out, T...) { *out = MARK(sizeof...(T)); }
template <template <class> class C> __global__ void holder(int *out) { *out = MARK(sizeof(C<char[2]>)); }
}  // namespace v2
}  // namespace lib

namespace {
struct Five { __device__ static int get() { return MARK(5); } };
template <class T> __global__ void hidden(int *out) { *out = T::get(); }
}  // namespace

__device__ inline int six() { return MARK(6); }
template <int (*F)()> static __global__ void pointed(int *out) { *out = F(); }

struct Friendly {
  template <int N> static __global__ void member(int *out) { *out = MARK(N); }
};

CASE(out) {
#if HOST_ONLY
  lib::valued<lib::Mode::fast, true, -2><<<1, 1>>>(out);
  lib::sized<const lib::Pair<char>><<<1, 1>>>(nullptr, out);
  lib::counted<<<1, 1>>>(out, 1.0f, "text", nullptr);
  lib::holder<lib::Pair><<<1, 1>>>(out);
  hidden<Five><<<1, 1>>>(out);
  pointed<six><<<1, 1>>>(out);
  Friendly::member<7><<<1, 1>>>(out);
  lib::sized<double><<<1, 1>>>(nullptr, out);
#endif
}
