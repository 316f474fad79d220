// prints: 5
// plain: wrong
// refuses: size-mismatch grid 32 16
#include <cstdio>

#ifdef DEVICE
#define WIDTH 2
#else
#define WIDTH 4
#endif

#pragma omp declare target
int grid[2][WIDTH];
#pragma omp end declare target

int main() {
  int seen = 0;
  grid[1][0] = 5;
#pragma omp target update to(grid[1][0 : 1])
#pragma omp target map(from : seen)
  seen = grid[1][0];
  std::printf("%d\n", seen);
}
