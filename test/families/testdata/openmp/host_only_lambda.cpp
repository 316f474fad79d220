// The template is seen by both sides, but one of its arguments is not.
// prints: 1 2
// plain: wrong
// refuses: host-only-lambda
#include <cstdio>

template <class Body> void offload(Body body, int *p) {
#pragma omp target map(tofrom : p[0 : 2])
  body(p);
}

int main() {
  int p[2] = {};
#ifndef DEVICE
  offload([](int *q) { q[0] = 1; }, p);
#endif
  offload([](int *q) { q[1] = 2; }, p);
  std::printf("%d %d\n", p[0], p[1]);
}
