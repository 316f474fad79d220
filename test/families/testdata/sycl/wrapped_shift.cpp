// Kernels inside templates and command groups are named after the lambdas around them and before them.
// prints: 1 2 3 4 5 6
// plain: wrong
// flags: -std=c++20
#include <cstdio>
#include <sycl/sycl.hpp>

template <class Body> void launch(sycl::queue &q, Body body) {
  q.submit([&](sycl::handler &h) { h.single_task([=] { body(); }); }).wait();
}

// This kernel does not hold its lambda.
template <class Value> void store(sycl::queue &q, int *p, Value) {
  q.single_task([=] { *p = Value()(); }).wait();
}

int main() {
  sycl::queue q;
  int *p = sycl::malloc_shared<int>(6, q);
#ifndef __SYCL_DEVICE_ONLY__
  [[maybe_unused]] auto log = [] {};
  q.submit([&](sycl::handler &h) { h.memset(p, 0, 4); }).wait();
#endif
  launch(q, [=] { p[0] = 1; });
  launch(q, [=] { p[1] = 2; });
  store(q, p + 2, [] { return 3; });
  store(q, p + 3, [] { return 4; });
  q.submit([&](sycl::handler &h) { h.single_task([=] { p[4] = 5; }); }).wait();
  q.submit([&](sycl::handler &h) { h.single_task([=] { p[5] = 6; }); }).wait();
  std::printf("%d %d %d %d %d %d\n", p[0], p[1], p[2], p[3], p[4], p[5]);
}
