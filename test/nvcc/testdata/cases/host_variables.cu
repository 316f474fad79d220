// Only the host asks for one instance. An ordinary variable of the same name in another namespace is none of the GPUs' business.
// flags: -std=c++17
// variables: 1
// launches: 1
#include "case.h"

namespace gpu { template <class T, int N = 1 << 4> __device__ T pool[N]; }
namespace cpu { template <class T> T pool[4]; }

__global__ void work(int *out) { *out = MARK(1); }

CASE(out) {
#if HOST_ONLY
  use_variable(gpu::pool<int>);
  use_host(cpu::pool<float>);
#endif
  work<<<1, 1>>>(out);
}
