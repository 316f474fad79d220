// A lambda that only the host counts shifts two others, in fifty kinds of function.
// only: cuda
// flags: -Wno-unused-value -Wno-unused-comparison
// launches: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36
// launches: 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66 67 68 69 70 71 72
// launches: 73 74 75 76 77 78 79 80 81 82 83 84 85 86 87 88 89 90 91 92 93 94 95 96 97 98 99 100 101 102 103 104 105 106 107 108
// launches: 109 110 111 112
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
struct Empty {};
using Pointer = int *;
template <class> struct Box {};
template <int N> struct Size { int value = N; };
template <bool, class T> struct If { using type = T; };

#define RUN(n) apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(n); }, out)
#if HOST_ONLY
#define SPARE auto spare = [] __device__(int *p) { *p = 0; }; (void)spare;
#else
#define SPARE
#endif
#define STEPS(n) SPARE RUN(n); RUN(n + 1);

template <int Block = 1 << 8> void c1(int *out) { STEPS(1) }
template <int Block = (256 >> 1)> void c2(int *out) { STEPS(3) }
template <class T, bool Small = sizeof(T) <= 4> void c3(int *out) { STEPS(5) }
template <int N, bool Few = N < 4> void c4(int *out) { STEPS(7) }
template <int N, bool Few = N < 4, bool Many = N >= 9, class T = Box<Box<int>>> void c5(int *out) { STEPS(9) }
template <int N> typename If<N < 4, void>::type c6(int *out) { STEPS(11) }
template <int N> typename If<N < 4 && N < 5, void>::type c7(int *out) { STEPS(13) }
template <int N, typename If<N < 4, int>::type Z = 0> void c8(int *out) { STEPS(15) }
template <int N, int V = Size<N>{}.value> void c9(int *out) { STEPS(17) }
template <template <class> class C, class... T> void c10(int *out, T...) { STEPS(19) }
template <class T> auto c11(T *out) -> decltype(void(*out < 1)) { STEPS(21) }
template <int N> auto c12(int *out) -> typename If<N < 4, void>::type { STEPS(23) }
template <int N> void c13(int *out); template <> void c13<1 << 2>(int *out) { STEPS(25) }
void (c14)(int *out) { STEPS(27) }
void ((c15))(int *out) { STEPS(29) }
void (c16(int *out)) { STEPS(31) }
void (*c17(int *out))(int) { STEPS(33) return nullptr; }
int (*c18(int *out))[2] { STEPS(35) return nullptr; }
struct Empty c19(int *out) { STEPS(37) return {}; }
auto c20(int *out) -> struct Empty { STEPS(39) return {}; }
void c21(int *out, Empty = {}, int = 1 < 2) { STEPS(41) }
void c22(::Pointer out) noexcept(1 < 2) { STEPS(43) }
void c23(decltype(nullptr), int *out) { STEPS(45) }
void c24(int *out) try { STEPS(47) } catch (...) { }
[[maybe_unused]] static inline __attribute__((noinline)) void c25 [[gnu::cold]] (int *out) { STEPS(49) }
extern "C" void c26(int *out) { STEPS(51) }
extern "C++" { namespace nc27::inner { inline namespace v1 { void f(int *out) { STEPS(53) } } } }
namespace { void c28(int *out) { STEPS(55) } }
namespace nc29 { void f(int *); } void nc29::f(int *out) { STEPS(57) }
void c30(int *out) <% STEPS(59) %>
void c31(int *out, float) { STEPS(61) } void c31(int *out, long) { STEPS(63) }
template <class T> void c32(T *out, T *) { STEPS(65) } template <class T> void c32(T *out, T) { STEPS(67) }
struct c33 { void operator()(int *out) const { STEPS(69) } void operator[](int *out) { STEPS(71) } };
struct c34 { void operator<(int *out) { STEPS(73) } void operator<<(int *out) { STEPS(75) } };
struct c35 { void operator>(int *out) { STEPS(77) } void operator>>=(int *out) { STEPS(79) } };
struct c36 { int *out; operator int() { STEPS(81) return 0; } };
struct c37 {}; void operator,(c37, int *out) { STEPS(83) }
struct c38 { void f(int *out) & { STEPS(85) } void f(int *out) const && { STEPS(87) } };
struct c39 final : Box<Size<(1 > 2)>> { int bits : 2; static void f(int *out) { STEPS(89) } };
struct c40 { virtual void f(int *out) final { STEPS(91) } };
struct c41 { struct Inner { void f(int *); }; }; void c41::Inner::f(int *out) { STEPS(93) }
template <int N, bool = N < 4> struct c42 { void f(int *out) { STEPS(95) } };
template <int N, bool> struct c43; template <int N> struct c43<N, N < 4> { void f(int *out) { STEPS(97) } };
template <class T> struct c44 { template <int N> void f(T *); }; template <class T> template <int N> void c44<T>::f(T *out) { STEPS(99) }
union c45 { int i; void f(int *out) { STEPS(101) } };
class alignas(8) c46 { public: void f(int *out) { STEPS(103) } } objectc46;
void c47(int *out) { [&]() { STEPS(105) }(); }
void c48(int *out) { ({ STEPS(107) }); }
void c49(int *out) { for (int i = 0; i < 1; i++) switch (i) default: { STEPS(109) } }
template <int N> void c50(int *out) { if constexpr (N < 0) { RUN(0); } else { STEPS(111) } }

CASE(out) {
  c1(out); c2(out); c3<int>(out); c4<1>(out); c5<1>(out); c6<1>(out); c7<1>(out); c8<1>(out); c9<1>(out);
  c10<Box>(out, 1, 2); c11(out); c12<1>(out); c13<4>(out); c14(out); c15(out); c16(out); c17(out); c18(out); c19(out);
  c20(out); c21(out); c22(out); c23(nullptr, out); c24(out); c25(out); c26(out); nc27::inner::f(out); c28(out);
  nc29::f(out); c30(out); c31(out, 1.0f); c31(out, 1L); c32(out, out); c32(out, 1); c33()(out); c33()[out];
  c34() < out; c34() << out; c35() > out; c35() >>= out; (void)(int)c36{out}; (c37(), out);
  { c38 s; s.f(out); c38().f(out); } c39::f(out); c40().f(out); c41::Inner().f(out); c42<1>().f(out);
  c43<1, true>().f(out); c44<int>().f<1>(out); c45().f(out); objectc46.f(out); c47(out); c48(out); c49(out); c50<1>(out);
}
