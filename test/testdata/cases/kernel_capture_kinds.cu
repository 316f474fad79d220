// Working code: every kind of capture and of class layout.
// untouched: cuda hip
// flags: -std=c++20
// launches: 1 2 3 4
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

struct Empty {};
struct Base { int base; };
struct Virtual : virtual Base { int own; };
struct Squeezed { [[no_unique_address]] Empty empty; int value; _Complex float pair; _BitInt(20) odd; };
struct Homed { Homed(); int value; };
Homed::Homed() : value(0) {}
template <class T> struct Shared { T value; };
extern template struct Shared<int>;
struct Pair { int a, b; };

struct Owner {
  int value = 0;
  void run(int *out) { apply<<<1, 1>>>([*this] __device__(int *p) { p[value] = MARK(1); }, out); }
};

template <class... T> void packed(int *out, T... values) {
  apply<<<1, 1>>>([=, ... copies = values] __device__(int *p) { p[(values + ...) + (copies + ...)] = MARK(2); }, out);
}

CASE(out) {
  Owner().run(out);
  packed(out, 'a', 1L, short(2));
  Virtual v{};
  Squeezed s{};
  Homed h;
  Shared<int> shared{};
  int array[3] = {};
  apply<<<1, 1>>>([=] __device__(int *p) { p[v.own + s.value + h.value + shared.value + array[1]] = MARK(3); }, out);
  auto [a, b] = Pair{};
  apply<<<1, 1>>>([=] __device__(int *p) { p[a + b + array[0]] = MARK(4); }, out);
}
