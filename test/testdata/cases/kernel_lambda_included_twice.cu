// One line is included several times into a function, with a host-only lambda each time.
// launches: 1 2 3
#ifndef NUMBER
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

CASE(out) {
#define NUMBER 1
#include __FILE_NAME__
#define NUMBER 2
#include __FILE_NAME__
#define NUMBER 3
#include __FILE_NAME__
}
#else
#if HOST_ONLY
[](int *p) { use_host(p); }(out);
#endif
apply<<<1, 1>>>([] __device__(int *p) { *p = MARK(NUMBER); }, out);
#undef NUMBER
#endif
