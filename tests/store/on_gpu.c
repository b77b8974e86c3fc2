#include "tests/store/suite.h"

int main(void) { return runner_run(0, store_suite); }
