// A plain constexpr variable has a copy on each side, and the runtime knows neither.
// headers: toolkit
// warns: [separate-variable] coefficients
// launches: 1
#include "case.h"

constexpr float coefficients[4] = {1, 2, 3, 4};

__global__ void filter(int *out) { out[int(coefficients[*out])] = MARK(1); }

void retune(const float *values) { (void)GPU(MemcpyToSymbol)(coefficients, values, sizeof coefficients); }

CASE(out) { filter<<<1, 1>>>(out); }
