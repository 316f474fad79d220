// One entity for both sides.
// only: hip
// variables: 1
// launches: 1
// untouched: hip
#include "case.h"

__managed__ int tally[8];

__global__ void count() { tally[0] = MARK(1); }

CASE(out) { count<<<1, 1>>>(); use_variable(tally); }
