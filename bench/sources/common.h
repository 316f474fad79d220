// What every file of the benchmark includes.
#pragma once
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
#include <cstdio>

inline int blocks(int n) { return (n + 255) / 256; }

template <class Body> __global__ void each(int n, Body body) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) body(i);
}

template <class Body> void for_each(int n, Body body) { each<<<blocks(n), 256>>>(n, body); }
