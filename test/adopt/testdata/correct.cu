// Code on which the passes agree, with something for each kind of flag to act on.
#include "case.h"

__device__ int counter;
struct Pair { int a; float b; };
template <class F> __global__ void apply(F f, int *out) { f(out); }
static __device__ float poly(float x, float y) { return x * y + x / 3.0f - y; }

__global__ void sum(Pair p, float *v, int n) {
  int unused;
  float s = 0;
  for (int i = 0; i < n; i++) s += poly(v[i], p.b);
  v[0] = s + counter;
}

const char *file() { return __FILE__; }

float dot(const float *a, const float *b, int n) {
  float s = 0;
  for (int i = 0; i < n; i++) s += a[i] * b[i] + a[i] / 3;
  return s;
}

struct Base { virtual int f() { return 1; } };
int call(Base *b) {
  try { return b ? b->f() : Base().f(); } catch (...) { return 0; }
}

CASE(out) { apply<<<1, 1>>>([] __device__(int *o) { *o = MARK(1); }, out); }
