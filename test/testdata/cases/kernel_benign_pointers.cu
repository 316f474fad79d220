// The passes see different text, but nothing that the GPU reads through a pointer differs.
// untouched: cuda hip nvcc
// launches: 1 2
#include "case.h"

// The GPU only carries this pointer along.
struct Context {
  int id;
#if HOST_ONLY
  const char *label;
#endif
};
// The same, but host code makes one, so that nvcc's device pass defines the class too.
struct Owner {
  int references = 1;
#if HOST_ONLY
  void *lock[5];
#endif
  int device;
};
// nvcc's device pass only declares this one.
struct Pool { int size; };
struct Handle;
struct Shape {
  __device__ virtual int area() const = 0;
  int sides;
};
struct Tree { Tree *children[2], **parent; float weight; };
class Arguments {
  struct Private { int value; } *const mine = nullptr;

 public:
  Context *context;
  Owner *owner;
  Pool *pool;
  Handle *handle;
  const Shape *shape;
  int (*callback)(Context *);
  void *anything;
  volatile Tree *__restrict__ tree;
  float (*rows)[3];
  __device__ int get() const { return owner ? mine->value : 0; }
};
struct Borrowed { const Tree &tree; int *const &counts; };
// The last member fills padding.
struct Padded {
  long key;
  int value;
#if HOST_ONLY
  int uses;
#endif
};

__global__ void first(Arguments a, int *out) { out[a.get() + a.shape->sides + int(a.tree->weight + a.rows[1][1])] = MARK(1); }
__global__ void second(Borrowed b, const Padded *p, int *out) { out[b.counts[0] + int(b.tree.weight) + p[1].value] = MARK(2); }

CASE(out) {
  Tree tree{};
  Padded *padded = nullptr;
  Owner owner;
  Arguments arguments{};
  arguments.owner = &owner;
  first<<<1, 1>>>(arguments, out);
  second<<<1, 1>>>({tree, out}, padded, out);
}
