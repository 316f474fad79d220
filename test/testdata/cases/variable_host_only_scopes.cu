// Host-only uses of variables in classes, in functions, and behind labels and inline namespaces.
// variables: 7
#include "case.h"

template <class T> struct Table { static __device__ T cells[2]; };
template <class T> __device__ T Table<T>::cells[2];
class Vault {
  static inline __device__ int secret;
 public:
  static void touch() {
#if HOST_ONLY
    use_variable(&secret);
#endif
  }
};
namespace lib { inline namespace v1 { namespace { __constant__ struct { int a, b; } unnamed; } } }
extern "C" { static __device__ int unmangled; }
static __device__ int labelled asm("other_name");
static volatile __device__ struct Empty {} empty;
template <class T, T N> static const __constant__ T number = N;

CASE(out) {
  Vault::touch();
#if HOST_ONLY
  use_variable(Table<long>::cells);
  use_variable(&lib::unnamed);
  use_variable(&unmangled);
  use_variable(&labelled);
  use_variable(&empty);
  use_variable(&number<unsigned char, 200>);
#endif
}
