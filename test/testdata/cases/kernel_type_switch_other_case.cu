// The host's type switch and the GPUs' have as many cases, but not the same ones. The lambdas have equal tokens.
// refuses: ambiguous-pairing
// launches: 1 2
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
#define ONE(n) case n: { enum { N = n }; apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(N); }, out); break; }
#if HOST_ONLY
#define CASES ONE(1) ONE(2)
#else
#define CASES ONE(3) ONE(2)
#endif

void run(int kind, int *out) { switch (kind) { CASES } }
CASE(out) { run(1, out); run(2, out); }
