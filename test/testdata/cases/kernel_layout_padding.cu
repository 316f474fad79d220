// The types differ, but the GPU finds each of its members where the host put it.
// warns: [layout-mismatch] by_alignment by_host_member
// untouched: cuda hip nvcc
// launches: 1 2
#include "case.h"

struct alignas(HOST_ONLY ? 4 : 16) Point { float x, y, z; };
struct View {
  int size;
#if HOST_ONLY
  const char *label;
#endif
};

__global__ void by_alignment(char, Point p, int *out) { out[int(p.z)] = MARK(1); }
__global__ void by_host_member(View v, int *out) { out[v.size] = MARK(2); }

CASE(out) {
  by_alignment<<<1, 1>>>(0, {}, out);
  by_host_member<<<1, 1>>>({}, out);
}
