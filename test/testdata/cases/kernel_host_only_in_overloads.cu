// Only the host launches these lambdas, and other functions of the same names have lambdas too.
// launches: 1 2 3 4 5 6
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
#define BODY(n) auto body = [] __device__(int *p) { *p = MARK(n); };
#if HOST_ONLY
#define ON_HOST(...) __VA_ARGS__
#else
#define ON_HOST(...)
#endif
#define LAUNCH apply<<<1, 1>>>(body, out);

void clear(int *out, float) { BODY(1) LAUNCH }
void clear(int *out, long) { BODY(2) ON_HOST(LAUNCH) }
struct Solver {
  void operator()(int *out) { BODY(3) LAUNCH }
  void operator[](int *out) { BODY(4) ON_HOST(LAUNCH) }
};
namespace a::detail { void run(int *out) { BODY(5) LAUNCH } } namespace b::detail { void run(int *out) { BODY(6) ON_HOST(LAUNCH) } }

CASE(out) {
  clear(out, 1.0f), clear(out, 1L);
  Solver()(out), Solver()[out];
  a::detail::run(out), b::detail::run(out);
}
