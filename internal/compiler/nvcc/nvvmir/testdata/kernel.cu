// The module id is in the names of the kernel, of a type and of an inlined function. Each lambda's position is in a name of apply,
// which one instance has, or two share.
namespace {
struct Pair { int first, second; };
__attribute__((device)) int scaled(int x) { return x * 3; }
template <class F> __attribute__((device)) int apply(F f) { return f(); }
template <int N> __attribute__((device)) int plus(int x) { return apply([=] { return x + N; }); }
__attribute__((global)) __attribute__((used)) void k(int *out, Pair pair) {
  if (pair.first > 0)
    *out = apply([=] { return scaled(plus<1>(plus<2>(pair.second))); });
}
}
