// Renumbered closures in a pack, in either order, and deep inside other template arguments.
// launches: 1+2 2+3 1+2+3 1 2 3
#include "case.h"

template <class... F> __global__ void all(int *out, F... f) { (f(out++), ...); }
template <class A, class B> __global__ void former(A a, B, int *out) { a(out); }
template <class T> struct Box { struct Inner { T item[1]; }; };
template <class T> __global__ void unbox(T box, const T *, void (*)(T &), int *out) { box.item[0](out); }

CASE(out) {
#if HOST_ONLY
  auto trace = [](int *) {};
#endif
  auto a = [] __device__(int *p) { *p = MARK(1); };
  auto b = [] __device__(int *p) { *p = MARK(2); };
  auto c = [] __device__(int *p) { *p = MARK(3); };
  all<<<1, 1>>>(out, a, b);
  all<<<1, 1>>>(out, b, c);
  all<<<1, 1>>>(out, c, a, b);
  former<<<1, 1>>>(a, b, out);
  former<<<1, 1>>>(b, a, out);
  using Boxed = Box<decltype(c)>::Inner;
  unbox<Boxed><<<1, 1>>>(Boxed{{c}}, nullptr, nullptr, out);
}
