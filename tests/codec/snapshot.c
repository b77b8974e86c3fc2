/* A real galaxy model goes through a generated codec and back, with its published digests. */
#include "tests/codec/suite.h"

#include "tests/codec/dark_txs.h"
#include "tests/codec/star_txs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static FILE *open_snapshot(void) {
    char path[4096];
    const char *folder = getenv("TEXELSTORE_DATA");
    snprintf(path, sizeof path, "%s/model3_child_compact.tipsy", folder ? folder : ".");
    return fopen(path, "rb");
}

static void *read_bodies(long offset, size_t count, size_t size) {
    void *bodies = shared_new(count * size);
    FILE *file = open_snapshot();
    ck_assert_ptr_nonnull(file);
    const bool whole =
        fseek(file, offset, SEEK_SET) == 0 && fread(bodies, size, count, file) == count;
    fclose(file);
    ck_assert(whole);
    return bodies;
}

/* The second store starts as zeros, so all that it holds has passed through a thread. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_TEST(body, offset, bodies, listed)                                                  \
    STEP(copy_##body, body##_const_list, body##_list) {                                            \
        body##_store(*data, at.i, body##_load(view, at.i));                                        \
    }                                                                                              \
    START_TEST(body##_bodies_keep_their_digest) {                                                  \
        const void *sent = read_bodies(offset, bodies, sizeof(body));                              \
        txs_store *from = store_new(&body##_schema, txs_shape_list(bodies), sent);                 \
        txs_store *to = store_new(&body##_schema, txs_shape_list(bodies), NULL);                   \
        TAKE(body##_const_list, source, from);                                                     \
        SHARED(body##_list, target, 1);                                                            \
        ASSERT_OK(body##_list_view(to, SIDE, target));                                             \
        copy_##body(from, source, target, 0);                                                      \
        printf("%s bodies: digest %016" PRIx64 "\n", #body, store_digest(to));                     \
        fflush(stdout);                                                                            \
        ck_assert_uint_eq(store_digest(from), listed);                                             \
        ck_assert_uint_eq(store_digest(to), listed);                                               \
        ck_assert_int_eq(memcmp(store_contents(to), sent, bodies * sizeof(body)), 0);              \
    }                                                                                              \
    END_TEST
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_TEST(dark, 32, 20000, 0x2f0ca41aa55949b7U)
DEFINE_TEST(star, 720032, 2000, 0x8fd35e81c9e61166U)

void add_snapshot_tests(TCase *tests) {
    FILE *file = open_snapshot();
    if (!file) {
        puts("SKIP: the snapshot is not in $TEXELSTORE_DATA");
        fflush(stdout);
        return;
    }
    fclose(file);
    tcase_add_test(tests, dark_bodies_keep_their_digest);
    tcase_add_test(tests, star_bodies_keep_their_digest);
}
