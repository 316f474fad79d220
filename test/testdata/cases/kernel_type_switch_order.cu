// A macro repeats one lambda for each case of a switch, and the GPUs have the cases in another order.
// Each switch gives the lambda its meaning in another way.
// launches: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <int N> struct Type { static constexpr int value = N; };
namespace n11 { constexpr int value = 11; }
namespace n12 { constexpr int value = 12; }
namespace n13 { constexpr int value = 13; }
namespace n14 { constexpr int value = 14; }

#define RUN(number) apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(number); }, out);
#if HOST_ONLY
#define BOTH(ONE, a, b) ONE(a) ONE(b)
#define TUNING 0
#else
#define BOTH(ONE, a, b) ONE(b) ONE(a)
#define TUNING 64
#endif

#define ALIAS(n) case n: { using T = Type<n>; RUN(T::value) break; }
#define ENUMERATOR(n) case n: { enum { N = n }; RUN(N) break; }
#define SECOND(n) case n: { constexpr int zero = 0, N = n; RUN(N + zero) break; }
#define DERIVED(n) case n: { struct T : Type<n> {}; RUN(T::value) break; }
#define INITIALIZER(n) if (constexpr int N = n; kind == N) { RUN(N) }
#define DIRECTIVE(k) case k: { using namespace n##k; RUN(value) break; }
#define DECLARATION(k) case k: { using n##k::value; RUN(value) break; }
#define TUNED(n) case n: { constexpr int tile = TUNING, N = n; RUN(N + 0 * tile) break; }
#define PARAMETER(n) [&](Type<n> t) { if (kind == n) RUN(decltype(t)::value) }({});

void run(int kind, int *out) {
  switch (kind) { BOTH(ALIAS, 1, 2) }
  switch (kind) { BOTH(ENUMERATOR, 3, 4) }
  switch (kind) { BOTH(SECOND, 5, 6) }
  switch (kind) { BOTH(DERIVED, 7, 8) }
  BOTH(INITIALIZER, 9, 10)
  switch (kind) { BOTH(DIRECTIVE, 11, 12) }
  switch (kind) { BOTH(DECLARATION, 13, 14) }
  switch (kind) { BOTH(TUNED, 15, 16) }
  BOTH(PARAMETER, 17, 18)
}

CASE(out) {
  for (int kind = 1; kind <= 18; kind++) run(kind, out);
}
