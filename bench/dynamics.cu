#include "bench/gpu.h"
void bench_dynamics(void) {}
