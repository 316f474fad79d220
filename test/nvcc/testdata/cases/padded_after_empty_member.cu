// cicc's code generator pads a class whose last member is empty, and so moves what follows it. No text differs.
// flags: -std=c++20
// refuses: moved queue_id spaced no_unique_address
// launches: 1 2
#include "case.h"

struct Nothing {};
struct Queue { int *slots; unsigned mask; [[no_unique_address]] Nothing allocator; };
struct Job { Queue queue; unsigned queue_id; };
struct Pair { Queue queues[2]; };

__global__ void moved(Job job, int *out) { out[job.queue_id] = MARK(1); }
__global__ void spaced(Pair pair, int *out) { out[pair.queues[1].mask] = MARK(2); }

CASE(out) {
  moved<<<1, 1>>>({}, out);
  spaced<<<1, 1>>>({}, out);
}
