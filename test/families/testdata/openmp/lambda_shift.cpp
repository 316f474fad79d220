// A lambda that only the host sees renumbers the two that are offloaded.
// prints: 111 0
// plain: wrong
#include <algorithm>
#include <cstdio>

template <class Body> void offload(Body body, int *p) {
#pragma omp target map(tofrom : p[0 : 2])
  body(p);
}

int main() {
  int p[2] = {};
#ifndef DEVICE
  if (std::any_of(p, p + 2, [](int x) { return x != 0; })) return 1;
#endif
  offload([](int *q) { q[0] = 111; }, p);
  if (p[0] == -1) offload([](int *q) { q[1] = 222; }, p);
  std::printf("%d %d\n", p[0], p[1]);
}
