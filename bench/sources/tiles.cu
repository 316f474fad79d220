// A file that keeps the optimizer busy, as a library's template instances do: one unrolled matrix product for many tile sizes.
#include "common.h"

namespace FILE_NAMESPACE {

template <int Rows, int Columns, int Depth> __global__ void product(int n, const float *a, const float *b, float *c) {
  __shared__ float left[Depth][16 * Rows], right[Depth][16 * Columns];
  float sums[Rows][Columns] = {};
  int row = (blockIdx.y * 16 + threadIdx.y) * Rows, column = (blockIdx.x * 16 + threadIdx.x) * Columns;
  for (int start = 0; start < n; start += Depth) {
#pragma unroll
    for (int i = 0; i < Rows; i++) left[threadIdx.x % Depth][threadIdx.y * Rows + i] = a[(row + i) * n + start + threadIdx.x % Depth];
#pragma unroll
    for (int j = 0; j < Columns; j++) right[threadIdx.y % Depth][threadIdx.x * Columns + j] = b[(start + threadIdx.y % Depth) * n + column + j];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Depth; k++)
#pragma unroll
      for (int i = 0; i < Rows; i++)
#pragma unroll
        for (int j = 0; j < Columns; j++) sums[i][j] += left[k][threadIdx.y * Rows + i] * right[k][threadIdx.x * Columns + j];
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < Rows; i++)
#pragma unroll
    for (int j = 0; j < Columns; j++)
      if (row + i < n && column + j < n) c[(row + i) * n + column + j] = tanhf(sums[i][j]) + KERNEL_EDIT;
}

template <int Rows, int... Columns> void with_rows(int rows, int columns, int n, const float *a, const float *b, float *c) {
  dim3 grid(blocks(n), blocks(n)), block(16, 16);
  ((rows == Rows && columns == Columns ? product<Rows, Columns, 16><<<grid, block>>>(n, a, b, c) : void()), ...);
}

void multiply(int rows, int columns, int n, const float *a, const float *b, float *c) {
  with_rows<2, 2, 4, 6, 8>(rows, columns, n, a, b, c);
  with_rows<4, 2, 4, 6, 8>(rows, columns, n, a, b, c);
  with_rows<6, 2, 4, 6, 8>(rows, columns, n, a, b, c);
  with_rows<8, 2, 4, 6, 8>(rows, columns, n, a, b, c);
}

}  // namespace FILE_NAMESPACE
