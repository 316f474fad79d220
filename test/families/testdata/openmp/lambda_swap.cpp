// Both sides see both lambdas. The host uses the second first, so the two swap their numbers.
// prints: 111 0
// plain: wrong
#include <cstdio>

template <class Body> void offload(Body body, int *p) {
#pragma omp target map(tofrom : p[0 : 2])
  body(p);
}

template <class Body> void rehearse(Body body) {
  int scratch[2];
  body(scratch);
}

int main() {
  int p[2] = {};
  auto first = [](int *q) { q[0] = 111; };
  auto second = [](int *q) { q[1] = 222; };
#ifndef DEVICE
  rehearse(second);
#endif
  offload(first, p);
  if (p[0] == -1) offload(second, p);
  std::printf("%d %d\n", p[0], p[1]);
}
