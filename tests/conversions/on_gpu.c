#include "tests/conversions/suite.h"

int main(void) { return runner_run(0, conversion_suite); }
