#include "tests/store/suite.h"

int main(void) { return runner_run(TXS_DEVICE_HOST, store_suite); }
