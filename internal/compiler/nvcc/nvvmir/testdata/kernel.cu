// The module id is in the names of the kernel, of a type and of an inlined function.
namespace {
struct Pair { int first, second; };
__attribute__((device)) int scaled(int x) { return x * 3; }
__attribute__((global)) __attribute__((used)) void k(int *out, Pair pair) {
  if (pair.first > 0)
    *out = scaled(pair.second);
}
}
