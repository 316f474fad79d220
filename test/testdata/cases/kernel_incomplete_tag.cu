// Renumbered closures behind a tag that is never defined, and classes that are only declared.
// launches: 1 2 3 4
// flags: -std=c++20
#include "case.h"

template <class F> struct Tag;
template <class T> struct Untag;
template <class F> struct Untag<Tag<F>> { using type = F; };
template <class T> __global__ void tagged(int *out) { typename Untag<T>::type()(out); }
template <class Name, int N> __global__ void named(int *out) { *out = MARK(N); }

inline void run(int *out) {
#if HOST_ONLY
  [](int *p) { use_host(p); }(out);
  { class Name; }
#endif
  auto first = [] __device__(int *p) { *p = MARK(1); };
  auto second = [] __device__(int *p) { *p = MARK(2); };
  tagged<Tag<decltype(first)>><<<1, 1>>>(out);
  tagged<Tag<decltype(second)>><<<1, 1>>>(out);
  { named<class Name, 3><<<1, 1>>>(out); }
  { named<class Name, 4><<<1, 1>>>(out); }
}

CASE(out) { run(out); }
