// A heavy file: the headers of CuTe and of CUTLASS's collective builders, and one matrix product.
#include <cute/tensor.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm.h>

namespace FILE_NAMESPACE {

using Columns = cutlass::layout::ColumnMajor;
using Product = cutlass::gemm::device::Gemm<float, Columns, float, Columns, float, Columns>;

bool multiply(int n, const float *a, const float *b, float *c) {
  return Product()({{n, n, n}, {a, n}, {b, n}, {c, n}, {c, n}, {1.0f + KERNEL_EDIT, 0}}) == cutlass::Status::kSuccess;
}

}  // namespace FILE_NAMESPACE
