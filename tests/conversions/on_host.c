#include "tests/conversions/suite.h"

int main(void) { return runner_run(TXS_DEVICE_HOST, conversion_suite); }
