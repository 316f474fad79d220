// The module id is in the names of the kernel, of a type and of an inlined function. The lambda's position is in the name of apply.
namespace {
struct Pair { int first, second; };
__attribute__((device)) int scaled(int x) { return x * 3; }
template <class F> __attribute__((device)) int apply(F f) { return f(); }
__attribute__((global)) __attribute__((used)) void k(int *out, Pair pair) {
  if (pair.first > 0)
    *out = apply([=] { return scaled(pair.second); });
}
}
