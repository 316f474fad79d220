// The device has the extra lambda, in an inline function, and the lambdas are wrapped and come from one macro.
// prints: 1 20
// plain: wrong
// flags: -O2 -fopenmp-offload-mandatory
#include <cstdio>

template <class Body> void offload(Body body, int *p) {
#pragma omp target map(tofrom : p[0 : 2])
  body(p);
}

template <class Step> void twice(Step step, int *p) {
  offload([=](int *q) { step(q), step(q); }, p);
}

#define BOTH(p) offload([](int *q) { q[0] = 1; }, p), twice([](int *q) { q[1] += 10; }, p)

inline void fill(int *p) {
#ifdef DEVICE
  [[maybe_unused]] auto trace = [](int *) {};
#endif
  BOTH(p);
}

int main() {
  int p[2] = {};
  fill(p);
  std::printf("%d %d\n", p[0], p[1]);
}
