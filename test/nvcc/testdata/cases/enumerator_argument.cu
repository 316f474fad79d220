// The sides give an enumerator other values, and both instances exist on each.
// launches: 1 2 3 4
#include "case.h"

#if HOST_ONLY
enum Mode { slow, fast };
#else
enum Mode { fast, slow };
#endif

template <Mode M> __global__ void run(int *out) { *out = MARK(M == slow ? 1 : 2); }

// Two enumerations have this name, and the stub file spells the scope of one otherwise than its symbol does.
template <class T> struct Traits {
  enum class Order { up = HOST_ONLY, down = !HOST_ONLY };
};
using Text = Traits<const char *>;
template <class T, typename T::Order order> __global__ void sort(int *out) { *out = MARK(order == T::Order::up ? 3 : 4); }
template __global__ void sort<Traits<int>, Traits<int>::Order::up>(int *);
template __global__ void sort<Traits<int>, Traits<int>::Order::down>(int *);

CASE(out) {
  run<slow><<<1, 1>>>(out);
  run<fast><<<1, 1>>>(out);
  void *arguments[] = {&out};
  cudaLaunchKernel((const void *)sort<Text, Text::Order::up>, dim3(1), dim3(1), arguments, 0, 0);
  cudaLaunchKernel((const void *)sort<Text, Text::Order::down>, dim3(1), dim3(1), arguments, 0, 0);
}
