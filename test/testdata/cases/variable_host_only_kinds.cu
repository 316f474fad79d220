// Every kind of variable that the device drops when it sees no use.
// variables: 8
// absent: unreached
#include "case.h"

struct Table { short keys[3]; double scale; };
static __device__ int file_local = 7;
static __constant__ Table table = {{1, 2, 3}, 0.5};
static __device__ int unreached;
namespace {
__device__ char hidden[24];
namespace deeper { __device__ long hidden; }
}  // namespace
inline __device__ float everywhere;
template <class T, int N> __device__ T per_type[N];
template <class T> static __constant__ T local_per_type;

CASE(out) {
#if HOST_ONLY
  use_variable(&file_local);
  use_variable(&table);
  use_variable(hidden);
  use_variable(&deeper::hidden);
  use_variable(&everywhere);
  use_variable(per_type<Table, 2>);
  use_variable(per_type<char, 5>);
  use_variable(&local_per_type<unsigned>);
#endif
}
