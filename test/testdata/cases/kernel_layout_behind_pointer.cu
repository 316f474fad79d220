// Types that differ, and that kernels reach only through pointers. Each is named once.
// warns: [layout-mismatch] by_pointer Particle by_member Cell by_list Node by_table Entry by_rows Row by_number by_mode by_private by_variable Settings by_stride
// untouched: cuda hip nvcc
// launches: 1 2 3 4 5 6 7 8 9
// variables: 1
#include "case.h"

#if HOST_ONLY
#define EXTRA int extra;
typedef double real;
enum class Mode : char { Slow, Fast };
#else
#define EXTRA
typedef float real;
enum class Mode : char { Fast, Slow };
#endif

struct Particle { EXTRA int mass; };
struct Cell { int heat; EXTRA };
struct Grid { int size; Cell *cells; };
struct Node { Node *next; EXTRA int more; };
struct Entry {
#if HOST_ONLY
  int key, value;
#else
  int value, key;
#endif
};
struct Row { EXTRA int sum; };
struct Image { float (*pixels)[HOST_ONLY ? 4 : 8]; };
struct Numbers { real *values; };
struct Modes { const Mode *modes; };
class Owner {
  struct Hidden { EXTRA int secret; };
  Hidden *__restrict__ hidden = nullptr;

 public:
  __device__ int get() const { return hidden->secret; }
};
struct Settings { EXTRA int level; };
__device__ Settings *by_variable;

__global__ void by_pointer(const Particle *p, int *out) { out[p[1].mass] = MARK(1); }
__global__ void by_member(Grid grid, int *out) { out[grid.cells[1].heat] = MARK(2); }
struct List { Node *head; };
__global__ void by_list(List *list, int *out) { out[list->head->next->more] = MARK(3); }
__global__ void by_table(Entry **table, int *out) { out[table[1]->key] = MARK(4); }
__global__ void by_rows(Row (*rows)[2], int *out) { out[rows[1][1].sum] = MARK(5); }
__global__ void by_number(Numbers n, int *out) { out[int(n.values[1])] = MARK(6); }
__global__ void by_mode(Modes m, int *out) { out[m.modes[0] == Mode::Fast] = MARK(7); }
__global__ void by_private(Owner owner, int *out) { out[owner.get() + by_variable->level] = MARK(8); }
__global__ void by_stride(Image image, int *out) { out[int(image.pixels[1][1])] = MARK(9); }

CASE(out) {
  Particle *particles = nullptr;
  List *list = nullptr;
  Entry **table = nullptr;
  Row(*rows)[2] = nullptr;
  use_variable(&by_variable);
  by_pointer<<<1, 1>>>(particles, out);
  by_member<<<1, 1>>>({}, out);
  by_list<<<1, 1>>>(list, out);
  by_table<<<1, 1>>>(table, out);
  by_rows<<<1, 1>>>(rows, out);
  by_number<<<1, 1>>>({}, out);
  by_mode<<<1, 1>>>({}, out);
  by_private<<<1, 1>>>({}, out);
  by_stride<<<1, 1>>>({}, out);
}
