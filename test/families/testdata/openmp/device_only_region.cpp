// A region that only the device sees is never launched, and does no harm.
// prints: 2
// plain: right
#include <cstdio>

int main() {
  int x = 0;
#ifdef DEVICE
#pragma omp target map(from : x)
  x = 1;
#endif
#pragma omp target map(from : x)
  x = 2;
  std::printf("%d\n", x);
}
