// prints: 3
// plain: wrong
// refuses: layout-mismatch point
#include <cstdio>

struct Point {
#ifndef DEVICE
  long cache;
#endif
  int x;
};

int main() {
  Point point = {};
#pragma omp target map(tofrom : point)
  point.x = 3;
  std::printf("%d\n", point.x);
}
