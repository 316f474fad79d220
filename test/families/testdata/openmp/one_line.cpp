// Two regions on one line keep names of their own.
// prints: 1 2
// plain: right
#include <cstdio>

#define SET(x, value) _Pragma("omp target map(tofrom : p)") { x = value; }

int main() {
  int p[2] = {};
  SET(p[0], 1) SET(p[1], 2)
  std::printf("%d %d\n", p[0], p[1]);
}
