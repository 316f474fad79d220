// The first two launches name size<Constant<8L>>. The one that only the host sees really names the instance for an int.
template <auto V> struct Constant { static constexpr auto value = V; };
template <class C> __global__ void size(int *out, C) { *out = sizeof(C::value); }
template <class C> void launch(int *out, C c) { size<<<1, 1>>>(out, c); }

void named(int *out) { constexpr long eight = 8; Constant<eight> c; launch(out, c); }
void temporary(int *out) { constexpr long eight = 8; launch(out, Constant<eight>{}); }
#ifndef __CUDA_ARCH__
void on_host(int *out) { launch(out, Constant<9>{}); }
#endif
