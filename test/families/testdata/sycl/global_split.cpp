// One global has two sizes, and only the host has the other.
// prints: 5
// plain: wrong
// refuses: size-mismatch grid 32 16 missing-variable counter
#include <cstdio>
#include <sycl/sycl.hpp>

using sycl::ext::oneapi::experimental::device_global;

#ifdef __SYCL_DEVICE_ONLY__
constexpr int width = 2;
#else
constexpr int width = 4;
device_global<int> counter;
#endif
static device_global<int[2][width]> grid;

int main() {
  sycl::queue q{sycl::property::queue::in_order()};
  int *p = sycl::malloc_shared<int>(1, q), values[2][width] = {{}, {5}};
  q.memcpy(grid, values, (width + 1) * sizeof(int));
  q.single_task([=] { *p = grid[1][0]; }).wait();
  std::printf("%d\n", *p);
}
