// A correct file with a branch to count.
__global__ void clamp(int *p) {
  if (*p < 0) *p = 0;
}

void launch(int *p) { clamp<<<1, 1>>>(p); }
