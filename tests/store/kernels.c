/* Every family of kernels, on the fewest records that take several tiles. That is few enough for
 * any of compute-sanitizer's tools. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/store/draws.h"
#include "tests/store/ledger.h"
#include "tests/store/suite.h"

enum { COUNT = 2 * 4096 + 1001, SEVERAL = 3 };

static const char *const families[] = {"import",  "export", "encode", "decode", "scatter",
                                       "gather",  "pick",   "digest", "mirror", "check",
                                       "shuffle", "tally",  "compact"};
static size_t most_blocks[LENGTH(families)];

static void note_launch(const char *kernel, size_t blocks) {
    for (size_t i = 0; i < LENGTH(families); i++)
        if (strstr(kernel, families[i]) && blocks > most_blocks[i]) most_blocks[i] = blocks;
}

static void use_list(const txs_schema *schema, size_t count, size_t layers) {
    const trip near = {.memory = MEMORY_DEVICE};
    draw next = {0};
    twin t = suite_twin(schema, txs_shape_layered(txs_shape_list(count), layers));
    twin_round_trip(&t, &near);
    for (order_kind kind = ORDER_RANDOM; kind <= ORDER_LOCAL; kind++) {
        trip *order = draw_reorder(&t, kind, &next);
        order->transfer.async = false; /* only a call that waits finds that an order is local */
        twin_reorder(&t, order);
    }
    const trip *indexed = draw_reorder(&t, ORDER_RANDOM, &next);
    twin_download(&t, indexed);
    unsigned char *mask = draw_mask(&t.random, MASK_FEW, count);
    twin_reserve(&t, 2 * count, &near);
    twin_check(&t);
    twin_upload(&t, indexed);
    twin_remove(&t, mask, &near);
    twin_check(&t);
    free(mask);
    draw_release(&next);
    ASSERT_TWIN_CLOSES(&t);
}

START_TEST(every_family_of_kernels_runs_with_several_tiles) {
    made_schema made;
    ledger_hears_launch = note_launch;
    use_list(schema_parse(&made, "i7"), COUNT, 1);
    schema_parse(&made, "i12")->access = TXS_GATHER;
    use_list(&made.schema, COUNT, 2);
    /* A block of a tally takes four tiles. */
    use_list(schema_parse(&made, "c"), 4 * COUNT, 1);
    schema_parse(&made, "f3 s")->encode = "m0=f16";
    const txs_shape shapes[] = {txs_shape_list(3001), txs_shape_2d(70, 37), txs_shape_3d(19, 11, 9),
                                txs_shape_layered(txs_shape_2d(33, 17), 3),
                                txs_shape_layered(txs_shape_3d(5, 3, 7), 6)};
    for (size_t i = 0; i < LENGTH(shapes); i++)
        suite_round_trip(&made.schema, shapes[i], (trip){.memory = MEMORY_DEVICE});
    suite_round_trip(schema_parse(&made, "c d70"), txs_shape_list(300),
                     (trip){.memory = MEMORY_DEVICE});
    ledger_hears_launch = NULL;
    for (size_t i = 0; i < LENGTH(families); i++)
        ck_assert_msg(most_blocks[i] >= SEVERAL, "%s ran with at most %zu blocks", families[i],
                      most_blocks[i]);
}
END_TEST

static char launched[4096];

static void note_name(const char *kernel, size_t blocks) {
    const size_t length = strlen(launched);
    if (blocks >= SEVERAL && !strstr(launched, kernel))
        (void)snprintf(launched + length, sizeof launched - length, "%s ", kernel);
}

/* The loop gives the grip. A buffer at an odd address takes the grain of 1. */
START_TEST(every_build_of_a_copy_returns_its_records) {
    static const char *const records[] = {"f40", "f20", "f6", "f2"};
    static const char *const surfaces[] = {"2D", "LAYERED", "3D"};
    const txs_shape shapes[] = {txs_shape_list(3001), txs_shape_layered(txs_shape_2d(141, 9), 2),
                                txs_shape_3d(131, 9, 3)};
    launched[0] = '\0';
    ledger_hears_launch = note_name;
    for (size_t n = 0; n < 4 * LENGTH(shapes); n++) {
        made_schema made;
        schema_parse(&made, records[_i])->encode = n & 1 ? "m0=f16" : NULL;
        suite_round_trip(&made.schema, shapes[n / 4],
                         (trip){.memory = MEMORY_DEVICE, .shift = n / 2 & 1});
    }
    ledger_hears_launch = NULL;
    for (size_t n = 0; n < 8 * LENGTH(surfaces); n++) {
        char name[64];
        (void)snprintf(name, sizeof name, "%s_TXS_SURFACE_%s_%d_%d", families[n % 4],
                       surfaces[n / 8], 1 << _i, n & 4 ? 4 : 1);
        ck_assert_msg(strstr(launched, name), "%s is not among %.900s", name, launched);
    }
}
END_TEST

void add_kernel_tests(Suite *suite) {
    TCase *tests = suite_case(suite, "kernels", false);
    tcase_add_test(tests, every_family_of_kernels_runs_with_several_tiles);
    tcase_add_loop_test(tests, every_build_of_a_copy_returns_its_records, 0, 4);
}
