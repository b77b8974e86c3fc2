#include "tests/tool/harness.h"

static Suite *build(void) {
    Suite *suite = suite_create("tool");
    add_layout_tests(suite);
    add_refusal_tests(suite);
    add_limit_tests(suite);
    add_output_tests(suite);
    add_gen_tests(suite);
    add_roundtrip_tests(suite);
    add_encoding_tests(suite);
    add_bench_tests(suite);
    return suite;
}

int main(void) { return runner_run(TXS_DEVICE_HOST, build); }
