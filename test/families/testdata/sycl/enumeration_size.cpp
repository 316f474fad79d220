// An enumeration is wider on the device, and no member moves. The other one is as wide as the host's integer.
// prints: 1
// plain: wrong
// refuses: layout-mismatch mode
#include <cstdio>
#include <cstring>
#include <sycl/sycl.hpp>

#ifdef __SYCL_DEVICE_ONLY__
enum class Mode : long { on = 1 };
enum class Count : long {};
#else
enum class Mode : char { on = 1 };
using Count = long;
#endif
struct Step {
  Count count;
  Mode mode;
  int *out;
  void operator()() const { *out = mode == Mode::on; }
};

int main() {
  sycl::queue q;
  Step step;
  std::memset(&step, 0xff, sizeof step);
  step.mode = Mode::on;
  step.out = sycl::malloc_shared<int>(1, q);
  q.single_task(step).wait();
  std::printf("%d\n", *step.out);
}
