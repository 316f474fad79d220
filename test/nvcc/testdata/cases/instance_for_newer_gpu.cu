// The older GPU's assembler rejects this instance, which the program would choose at run time.
// So it does not matter that its argument is shorter there.
// warns: missing-kernel reduce sm_75
// launches: 1
#include "case.h"

template <bool Fast> struct Options { int rounds; };
template <> struct Options<true> {
  int rounds;
#if HOST_ONLY || NEWER_GPU_ONLY
  long stages;
#endif
};

template <bool Fast> __global__ void reduce(int *out, Options<Fast>) {
  if constexpr (Fast) asm volatile("redux.sync.add.s32 %0, %0, 0xffffffff;" : "+r"(*out));
  out[1] = MARK(1);
}

CASE(out) {
  reduce<false><<<1, 1>>>(out, {});
#if HOST_ONLY || NEWER_GPU_ONLY
  if (!out) reduce<true><<<1, 1>>>(out, {});
#endif
}
