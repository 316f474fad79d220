// prints: 1
// plain: wrong
// refuses: missing-kernel main
#include <cstdio>

int main() {
  int x = 0;
#ifndef DEVICE
#pragma omp target map(from : x)
  x = 1;
#endif
  std::printf("%d\n", x);
}
