// Closures in default arguments, a constructor's initializers, an operator and a friend.
// launches: 1 2 3 4
#include "case.h"

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <class F> int launch(F f, int *out) { apply<<<1, 1>>>(f, out); return 0; }

#if HOST_ONLY
#define TRACE (void)[](int *) {},
#else
#define TRACE
#endif

static int *target;

struct Widget {
  int a;
  Widget() : a((TRACE launch([] __device__(int *p) { *p = MARK(1); }, target))) {}
  void method(int = (TRACE launch([] __device__(int *p) { *p = MARK(2); }, target))) {}
  operator int() const { return TRACE launch([] __device__(int *p) { *p = MARK(3); }, target); }
  friend int operator<(Widget, Widget) { return TRACE launch([] __device__(int *p) { *p = MARK(4); }, target); }
};

CASE(out) {
  target = out;
  Widget w;
  w.method();
  int converted = w;
  out[1] = converted + (w < w);
}
