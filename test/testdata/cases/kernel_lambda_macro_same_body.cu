// Closures from one macro whose bodies differ only in what they call or capture.
// launches: 1 2 3 4
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <int N> struct Mark {
  __device__ void operator()(int *p) const { *p = MARK(N); }
};

#define CALL(f) apply<<<1, 1>>>([=] __device__(int *p) { f(p); }, out)
#define BOTH(f, g) CALL(f); CALL(g)

inline void run(int *out) {
  Mark<3> third;
  Mark<4> fourth;
#if HOST_ONLY
  [](int *p) { use_host(p); }(out);
#endif
  BOTH(Mark<1>(), Mark<2>());
  BOTH(third, fourth);
}

CASE(out) { run(out); }
