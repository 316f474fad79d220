// A type switch in the style of tensor libraries: one lambda argument, expanded for each type.
// launches: 1 2 4 11 12 14
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

#if HOST_ONLY
#define PROFILE() [&] { use_host(out); }()
#else
#define PROFILE()
#endif
#define BRANCH(T, ...) { using scalar = T; PROFILE(); __VA_ARGS__(); }
#define DISPATCH(...) [&] { BRANCH(char, __VA_ARGS__) BRANCH(short, __VA_ARGS__) BRANCH(int, __VA_ARGS__) }()

template <int N> void run(int *out) {
  DISPATCH([&] {
    apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(N + sizeof(scalar)); }, out);
  });
}

CASE(out) { run<0>(out); run<10>(out); }
