// As much of CUDA and HIP as a launch needs. With -nogpuinc, a pass over this
// takes milliseconds where the toolkit's headers take most of a second.
#pragma once

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((managed))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))

using size_t = decltype(sizeof 0);

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

#ifdef __HIP__
extern "C" int __hipPushCallConfiguration(dim3, dim3, size_t = 0, void * = nullptr);
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, size_t, void *);
#else
extern "C" int __cudaPushCallConfiguration(dim3, dim3, size_t = 0, void * = nullptr);
extern "C" int cudaLaunchKernel(const void *, dim3, dim3, void **, size_t, void *);
#endif
