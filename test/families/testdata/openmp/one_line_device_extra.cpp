// The device sees a region before the host's, on its line, and gives it the host's name.
// prints: 0 2
// plain: wrong
// refuses: ambiguous-pairing
#include <cstdio>

#define SET(x, value) _Pragma("omp target map(tofrom : p)") { x = value; }
#ifdef DEVICE
#define PREPARE SET(p[0], 1)
#else
#define PREPARE
#endif

int main() {
  int p[2] = {};
  PREPARE SET(p[1], 2)
  std::printf("%d %d\n", p[0], p[1]);
}
