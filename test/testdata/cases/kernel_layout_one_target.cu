// One GPU alone sees another member, and extern "C" hides a split parameter from the name.
// refuses: walk Params unmangled
// launches: 1 2
#include "case.h"

struct Params {
#if NEWER_GPU_ONLY
  int cluster;
#endif
  int count;
};

#if HOST_ONLY
using Index = long;
#else
using Index = int;
#endif

__global__ void walk(Params p, int *out) { out[p.count] = MARK(1); }
extern "C" __global__ void unmangled(Index i, int *out) { out[i] = MARK(2); }

CASE(out) { walk<<<1, 1>>>({}, out); unmangled<<<1, 1>>>(0, out); }
