// Only the device captures the second pointer. The members of the settings lie differently too.
// prints: 3 4
// plain: wrong
// refuses: layout-mismatch extra settings.scale
#include <cstdio>
#include <sycl/sycl.hpp>

struct Settings {
#ifdef __SYCL_DEVICE_ONLY__
  float scale;
#else
  int scale;
#endif
};

int main() {
  sycl::queue q;
  int *p = sycl::malloc_shared<int>(2, q), *extra = p + 1;
  q.single_task<class Named>([=] {
    *p = 3;
#ifdef __SYCL_DEVICE_ONLY__
    *extra = 3;
#endif
  }).wait();
  Settings settings{4};
  q.single_task([=] { p[1] = settings.scale; }).wait();
  std::printf("%d %d\n", p[0], p[1]);
}
