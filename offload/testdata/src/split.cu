// Broken: the host and the device disagree on a template argument and on a size.
#include "shapes.h"

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
using real = float;
#else
using real = double;
#endif

__device__ real samples[4];

void run(real *out) { fill<real><<<1, 1>>>(out, 1); }
