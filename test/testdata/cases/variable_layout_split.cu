// Equal sizes with members in another order, and a size that differs on one GPU only.
// refuses: settings gain staging 16 32
// variables: 2
#include "case.h"

struct Settings {
#if HOST_ONLY
  float gain, bias;
#else
  float bias, gain;
#endif
};

__constant__ Settings settings;
template <class T> __device__ T staging[NEWER_GPU_ONLY ? 8 : 4];

CASE(out) { use_variable(&settings); use_variable(staging<int>); }
