// A library launches on the host only, and is called from templates, members and generic lambdas.
// launches: 1 2 3 4 5
#include "case.h"

namespace lib {
template <int Threads, class F> __global__ void entry(F f, int *out) { f(out); }
struct Queue {
  template <class F> struct Closure { F f; __device__ void operator()(int *p) const { f(p); } };
  template <class F> void run(F f, int *out) const {
#if HOST_ONLY
    entry<128><<<1, 1>>>(Closure<F>{f}, out);
#endif
  }
};
}  // namespace lib

template <class T> struct Solver {
  void step(int *out) { lib::Queue().run([] __device__(int *p) { *p = MARK(sizeof(T)); }, out); }
};
template <int N> struct Number { static constexpr int value = N; };

CASE(out) {
  Solver<char>().step(out);
  Solver<short>().step(out);
  auto generic = [=](auto n) { lib::Queue().run([] __device__(int *p) { *p = MARK(decltype(n)::value); }, out); };
  generic(Number<3>());
  generic(Number<4>());
  struct Local { __device__ void operator()(int *p) const { *p = MARK(5); } };
  lib::Queue().run(Local(), out);
}
