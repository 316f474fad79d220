// Each preprocessor and each GPU's front end has something to say of this file. It needs nothing of cuda_runtime.h.
#include <builtin_types.h>
#include <stdlib.h>

#warning from the preprocessor

__device__ int twice(int x) {
  int unused;
#ifdef ERROR
  return undeclared;
#endif
  return 2 * x;
}
