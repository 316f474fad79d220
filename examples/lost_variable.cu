// Sets a device variable from code that only the host pass sees. Plain clang registers
// the variable but emits it for no GPU, so the copy fails with "invalid device symbol".
static __device__ int threshold;

#ifndef __CUDA_ARCH__
cudaError_t set_threshold(int value) { return cudaMemcpyToSymbol(threshold, &value, sizeof value); }
#endif
