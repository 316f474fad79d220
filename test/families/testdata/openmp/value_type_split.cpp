// A number that is passed by value has another type on the device. Every such argument takes 8 bytes.
// prints: 3
// plain: wrong
// refuses: layout-mismatch scale
#include <cstdio>

#ifdef DEVICE
using real = float;
#else
using real = double;
#endif

int main() {
  real scale = 3;
  int result;
#pragma omp target map(from : result)
  result = scale;
  std::printf("%d\n", result);
}
