// A check that only the host compiles changes the order in which a lambda captures, and not its size.
// prints: 2 2
// plain: wrong
// refuses: layout-mismatch from
#include <cstdio>

#ifdef DEVICE
#define CHECK(condition)
#else
#define CHECK(condition) if (!(condition)) __builtin_trap()
#endif

template <class F> int apply(F f) {
  int result;
#pragma omp target firstprivate(f) map(from : result)
  result = f();
  return result;
}

int main(int count, char **) {
  int to = 3 * count, from = count;
  std::printf("%d %d\n", to - from, apply([=] { CHECK(from); return to - from; }));
}
