// Named types inside renumbered local classes and closures, and behind pointers, arrays and functions.
// launches: 1 2 3 4 5 6
#include "case.h"

template <class T> struct Strip { using type = T; };
template <class T> struct Strip<T *> : Strip<T> {};
template <class T> struct Strip<T[2]> : Strip<T> {};
template <class T> struct Strip<void(T)> : Strip<T> {};
template <class T> __global__ void typed(int *out) { *out = MARK(sizeof(typename Strip<T>::type)); }

inline void run(int *out) {
#if HOST_ONLY
  { struct Outer {} outer; use_host(&outer); }
  [] {}();
#endif
  { struct Outer { struct Inner { char c[1]; }; }; typed<Outer::Inner><<<1, 1>>>(out); }
  { struct Outer { struct Inner { char c[2]; }; }; typed<Outer::Inner><<<1, 1>>>(out); }
  { struct Outer { char c[3]; }; typed<void (*[2])(Outer *)><<<1, 1>>>(out); }
  { struct Outer { char c[4]; }; typed<void (*[2])(Outer *)><<<1, 1>>>(out); }
  auto fifth = [] { struct Made { char c[5]; }; return Made(); };
  auto sixth = [] { struct Made { char c[6]; }; return Made(); };
  typed<decltype(fifth())><<<1, 1>>>(out);
  typed<decltype(sixth())><<<1, 1>>>(out);
}

CASE(out) { run(out); }
