// Unicode in namespaces, template arguments, static locals and statics, in two files that
// must respell alike, and in a kernel that is renumbered too.
// flags: -fgpu-rdc -g
// units: 2
// variables: 3
// launches: 1 2 3 1 2 3
#include "case.h"

#ifdef CONTROL
#define 数学 maths
#define Größe Size
#define Grüße Greetings
#define zähler counter
#define π pi
#define übung exercise
#define länge length
#endif

namespace 数学 {
struct Größe { static constexpr int mark = 1; };
struct Grüße { static constexpr int mark = 2; };
extern __device__ int zähler;
__device__ int π();
#if UNIT == 1
__device__ int zähler;
#else
__device__ int π() { static int länge; return zähler + ++länge; }
#endif
template <class T> __global__ void übung(int *out) { out[π()] = MARK(T::mark); }
}  // namespace 数学

static __device__ int länge;
static void touch() { use_variable(&länge); use_variable(&数学::zähler); }
template <class F> __global__ void übung(F f, int *out) { f(out + länge); }

CASE(out) {
  touch();
  数学::übung<数学::Größe><<<1, 1>>>(out);
  数学::übung<数学::Grüße><<<1, 1>>>(out);
#if HOST_ONLY
  auto trace = [](int *) {};
#endif
  übung<<<1, 1>>>([] __device__(int *p) { *p = MARK(3); }, out);
}
