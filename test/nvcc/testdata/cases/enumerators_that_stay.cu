// Enumerations differ, but not in the values that kernels are instantiated with.
// untouched: nvcc
// launches: 1 2 3
#include "case.h"

enum class Type : unsigned char {
  Float = 200,
  Half,
#if DEVICE_ONLY
  Tensor,
#endif
  Count,
  Preferred = HOST_ONLY ? Float : Half
};
enum Wide : unsigned long long { Top = ~0ULL, Other = HOST_ONLY };
template <Type type, Wide wide> struct Traits { static constexpr int mark = type == Type::Float ? 1 : 2; };
template <class T> __global__ void run(int *out) { *out = MARK(T::mark); }
template <Type type> __global__ void direct(int *out) { *out = MARK(3); }

CASE(out) {
  run<Traits<Type::Float, Top>><<<1, 1>>>(out);
  run<Traits<Type::Half, Top>><<<1, 1>>>(out);
  void *arguments[] = {&out};
  cudaLaunchKernel((const void *)direct<Type::Half>, dim3(1), dim3(1), arguments, 0, 0);
}
