// Code on which the passes agree, with each way in which clang names a region or a variable.
// prints: 6 2 3 45 7 8 9 5 4 12
// plain: right
// flags: -O2 -g
#include <cstdio>
#include <vector>

#pragma omp declare target
int table[4] = {1, 2, 3, 0};
struct Packed { char tag; double value; long double wide; bool flag : 1; } packed = {1, 2, 3, true};
#pragma omp end declare target
int linked[5] = {3};
static int own[2] = {0, 5};
#pragma omp declare target link(linked, own)

struct Counter {
  int value = 0;
  Counter() {
#pragma omp target map(tofrom : value)
    value = 7;
  }
};

template <class Body> void offload(Body body, int *out) {
#pragma omp target map(tofrom : out[0 : 1])
  body(out);
}

int größe(int n) {
  int array[n];
#pragma omp target map(from : array) nowait
  array[n - 1] = n;
#pragma omp taskwait
  return array[n - 1];
}

int main() {
  int a = 0, b = 0, c = 0, sum = 0, d = 0, e = 0, f = 0, g = 0;
#pragma omp target map(from : a, b, c, f) map(to : linked, own)
  a = table[0] + table[1] + table[2], b = packed.value, c = linked[0], f = own[1];
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 10; i++) sum += i;
  offload([](int *out) { *out = 8; }, &d);
  offload([](int *out) { *out = 9; }, &e);
  auto inside = [&] {
#pragma omp target map(from : g)
    g = 12;
  };
  inside();
  std::printf("%d %d %d %d %d %d %d %d %d %d\n", a, b, c, sum, Counter().value, d, e, f, größe(4), g);
}
