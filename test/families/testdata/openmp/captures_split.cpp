// The sides meet the variables of a region in different orders, so its arguments are swapped.
// prints: 7
// plain: wrong
// refuses: layout-mismatch small
#include <cstdio>

int main(int argc, char **) {
  int big = 9 + argc, small = 2 + argc, result = 0;
#pragma omp target map(from : result)
  {
#ifdef DEVICE
    result = big - small;
#else
    result = -small + big;
#endif
  }
  std::printf("%d\n", result);
}
