// Working code whose IR is hard to print and read again: repeated inline assembly, computed jumps,
// aliases, virtual calls, exceptions, and static and thread-local objects.
// untouched: cuda hip
// variables: 1
// launches: 1
#include "case.h"

#define FENCE asm volatile("" ::: "memory")
static __device__ void inner() { FENCE; FENCE; }
static __device__ void outer() { FENCE; inner(); }
static __device__ void last() { FENCE; }

struct Shape { __device__ virtual int sides() const { return 0; } };
struct Square : Shape { __device__ int sides() const override { return 4; } };
__device__ int (*indirect)(int) = [](int x) { return x + 1; };

__global__ void k(int *out) {
  FENCE;
  outer();
  last();
  static __shared__ int shared[4];
  Square square;
  const Shape &shape = square;
  out[shared[*out] + shape.sides()] = MARK(1);
}
__global__ void other() { FENCE; }

static int jump(int n) {
  static void *const targets[] = {&&even, &&odd};
  goto *targets[n & 1];
even:
  FENCE;
  return 1;
odd:
  FENCE;
  return 2;
}
extern "C" int target(int n) { return jump(n); }
#if !DEVICE_PASS
extern "C" int other_name(int) __attribute__((alias("target")));
#endif

struct Guard { ~Guard() { use_host(this); } };

CASE(out) {
  static Guard once;
  thread_local Guard each;
  try {
    Guard guard;
    k<<<1, target(*out)>>>(out);
  } catch (int) {
    throw 1.0;
  }
}
