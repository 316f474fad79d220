// One macro use, but each side keeps another of its arguments.
// refuses: apply
// launches: 1
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }

#if HOST_ONLY
#define PICK(host, device) host
#else
#define PICK(host, device) device
#endif

CASE(out) {
  apply<<<1, 1>>>(PICK([] __device__(int *p) { *p = MARK(1); }, [] __device__(int *p) { *p = MARK(2); }), out);
}
