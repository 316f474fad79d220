#include "accounts.h"

#include <cstdio>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#define GPU(name) cuda##name
#endif

template <class Body> __global__ void run(Body body) { body(); }

int settle(int balance) {
  int *account;
  if (GPU(MallocManaged)(&account, sizeof(int)) != GPU(Success)) return -1;
  *account = balance;

  // Only the host sees this lambda, so the plain compiler numbers the two below differently on each side.
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
  auto log = [=] __host__ __device__ { std::printf("settling %d\n", balance); };
  log();
#endif

  run<<<1, 1>>>([=] __device__ { *account += 100; });
  run<<<1, 1>>>([=] __device__ { *account *= 2; });

  balance = GPU(DeviceSynchronize)() == GPU(Success) ? *account : -1;
  (void)GPU(Free)(account);
  return balance;
}
