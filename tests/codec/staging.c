/* A staged tile holds what loads through the boundaries would give, whatever the block's shape. */
#include "tests/codec/reference.h"

#include "tests/codec/exact_txs.h"
#include "tests/codec/packed_txs.h"

#define TILE_1 [120]
#define TILE_2 [12][10]
#define TILE_3 [4][5][6]

enum { CELLS = 120, TRIES = 96 };
static const int64_t tile_extents[3][3] = {{120, 1, 1}, {10, 12, 1}, {6, 5, 4}};

typedef struct staged {
    int64_t corner[3];
    flow records[CELLS];
    double heats[CELLS]; /* of element 2 */
} staged;

#ifdef __CUDACC__
#define BLOCK_FUNCTION static __global__ void
#define BLOCK_SHARED __shared__
#define IS_FIRST_THREAD (threadIdx.x + threadIdx.y + threadIdx.z == 0)
#define RUN_BLOCK(function, block, ...)                                                            \
    function<<<1, block>>>(__VA_ARGS__);                                                           \
    ck_assert_int_eq(cudaGetLastError(), cudaSuccess);                                             \
    ck_assert_int_eq(cudaDeviceSynchronize(), cudaSuccess)
#else
#define BLOCK_FUNCTION static void
#define BLOCK_SHARED
#define IS_FIRST_THREAD true
#define RUN_BLOCK(function, block, ...) (void)(block), function(__VA_ARGS__)
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names */
#define DEFINE_STAGE(r, shape, kind, rank)                                                         \
    BLOCK_FUNCTION r##_in_##kind(r##_##kind field, staged *out) {                                  \
        BLOCK_SHARED flow records TILE_##rank;                                                     \
        BLOCK_SHARED double heats TILE_##rank;                                                     \
        r##_stage(field, records, AXES_##rank(int64_t, out->corner));                              \
        r##_stage_heat_at(field, heats, AXES_##rank(int64_t, out->corner), 2);                     \
        if (!IS_FIRST_THREAD) return;                                                              \
        memcpy(out->records, records, sizeof records);                                             \
        memcpy(out->heats, heats, sizeof heats);                                                   \
    }                                                                                              \
    static void stage_##r##_##rank(const reference *f, size_t layer, txs_dim3 block,               \
                                   staged *out) {                                                  \
        TAKE(r##_##shape, view, f->store);                                                         \
        RUN_BLOCK(r##_in_##kind, block, r##_layer(r##_field(view, BOUNDARIES_##rank(f)), layer),   \
                  out);                                                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

EACH_RANK(DEFINE_STAGE, exact)
EACH_RANK(DEFINE_STAGE, packed)

static void (*const stagers[2][3])(const reference *f, size_t layer, txs_dim3 block,
                                   staged *out) = {
    {stage_exact_1, stage_exact_2, stage_exact_3},
    {stage_packed_1, stage_packed_2, stage_packed_3}};

static const txs_dim3 blocks[] = {{1, 1, 1}, {7, 3, 2}, {32, 1, 1}, {4, 8, 8}};

/* Some have room for the tile, and some are far smaller. */
static const txs_shape shapes[] = {{1, 300, 1, 1, 2}, {1, 7, 1, 1, 1}, {2, 14, 15, 1, 1},
                                   {2, 13, 14, 1, 3}, {2, 1, 3, 1, 1}, {3, 9, 8, 7, 2},
                                   {3, 2, 1, 3, 1}};

static int64_t random_corner(rng *r, int64_t extent, int64_t tile, bool inside) {
    const int64_t edges[] = {
        -1,      0,           extent - tile,     extent - tile + 1,    -tile, extent, INT64_MIN,
        -extent, -extent - 1, 2 * extent - tile, 2 * extent - tile + 1};
    if (inside && extent >= tile) return (int64_t)rng_between(r, 0, (size_t)(extent - tile));
    if (rng_one_in(r, 4)) return (int64_t)rng_next(r) / ((int64_t)2 << rng_between(r, 0, 58));
    return RNG_PICK(r, edges);
}

START_TEST(a_tile_holds_the_box_at_its_corner) {
    rng r = {(uint64_t)_i};
    const txs_shape shape = shapes[_i / 2];
    const int64_t *tile = tile_extents[shape.rank - 1];
    reference field = reference_new(_i % 2 ? &packed_schema : &exact_schema, shape, &r);
    SHARED(staged, out, 1);
    const int64_t *corner = out->corner;
    for (unsigned mix = 0; mix < TRIES; mix++) {
        const size_t layer = rng_between(&r, 0, shape.layers - 1);
        const txs_dim3 block = RNG_PICK(&r, blocks);
        reference_bound(&field, mix);
        for (int axis = 0; axis < shape.rank; axis++)
            out->corner[axis] = random_corner(&r, (int64_t)reference_extent(&field, axis),
                                              tile[axis], mix >= 80 || rng_one_in(&r, 3));
        stagers[_i % 2][shape.rank - 1](&field, layer, block, out);
        for (int64_t n = 0; n < CELLS; n++) {
            const int64_t index[] = {corner[0] + n % tile[0], corner[1] + n / tile[0] % tile[1],
                                     corner[2] + n / tile[0] / tile[1]};
            const flow cell = reference_load(&field, layer, index);
            if (memcmp((const void *)&cell, (const void *)&out->records[n], sizeof cell) == 0 &&
                out->heats[n] == cell.heat[2])
                continue;
            ck_abort_msg("%s, layer %zu, block %u x %u x %u, corner (%ld, %ld, %ld), element %ld: "
                         "id %d and heats %g and %g, not %d and %g",
                         reference_text(&field), layer, block.x, block.y, block.z, corner[0],
                         corner[1], corner[2], n, out->records[n].id, out->records[n].heat[2],
                         out->heats[n], cell.id, cell.heat[2]);
        }
    }
    ASSERT_OK(txs_store_wait(field.store, NULL));
}
END_TEST

START_TEST(a_layer_that_is_not_there_stages_zeros) {
    rng r = {1};
    const reference field = reference_new(&packed_schema, txs_shape_3d(9, 8, 7), &r);
    SHARED(staged, out, 2);
    stage_packed_3(&field, 0, blocks[1], out);
    stage_packed_3(&field, 1, blocks[1], out);
    ASSERT_SAME_BYTES(&out[0], &out[1], sizeof *out);
    ASSERT_STATUS(txs_store_wait(field.store, NULL), TXS_ERROR_INDEX);
    ASSERT_MESSAGE("layer 1 of 1");
}
END_TEST

void add_staging_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_tile_holds_the_box_at_its_corner, 0,
                        2 * sizeof shapes / sizeof *shapes);
    tcase_add_test(tests, a_layer_that_is_not_there_stages_zeros);
}
