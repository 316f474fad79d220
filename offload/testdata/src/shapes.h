#ifndef __NVCC__
#include "lean.h"
#endif

struct Wide {
  double values[5];
};

template <class T> __global__ void fill(T *out, T value) { *out = value; }

void touch(const volatile void *);
void launch_second(int *);
