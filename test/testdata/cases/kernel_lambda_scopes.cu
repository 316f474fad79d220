// Closures outside function bodies: at namespace scope, in member and variable template
// initializers, and returned from a function.
// launches: 1 2 3 4 5 6 7
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

#if HOST_ONLY
static auto trace = [](int *p) { use_host(p); };
#endif
static auto first = [] __device__(int *p) { *p = MARK(1); };
static auto second = [] __device__(int *p) { *p = MARK(2); };

template <int N> auto numbered = (
#if HOST_ONLY
    (void)[](int *) {},
#endif
    [] __device__(int *p) { *p = MARK(N); });

template <int N> auto make() {
#if DEVICE_ONLY
  auto unused = [](int *) {};
#endif
  return [] __device__(int *p) { *p = MARK(N); };
}

template <class F> int launch(F f, int *out) { apply<<<1, 1>>>(f, out); return 0; }

struct Eager {
  int *out;
  int done = (
#if HOST_ONLY
      (void)[](int *) {},
#endif
      launch([] __device__(int *p) { *p = MARK(7); }, out));
};

CASE(out) {
  apply<<<1, 1>>>(first, out);
  apply<<<1, 1>>>(second, out);
  apply<<<1, 1>>>(numbered<3>, out);
  apply<<<1, 1>>>(numbered<4>, out);
  apply<<<1, 1>>>(make<5>(), out);
  apply<<<1, 1>>>(make<6>(), out);
  Eager eager{out};
}
