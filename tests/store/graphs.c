/* Calls in a stream that is being captured into a CUDA graph. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/store/draws.h"
#include "tests/store/suite.h"

enum { COUNT = 20011, BYTES = COUNT * sizeof(point), SHIFT = 33 };

/* Everything that a call may read or write. The stores have different plans. */
enum { STORE, OTHER_STORE, BUFFER, PLACES };

static point expected[PLACES][COUNT], old[PLACES][COUNT];
static uint32_t order[COUNT];
static const point filling = {1, 2, 3};

static txs_store *stores[2];
static void *buffer, *indices;
static memory_kind buffer_memory;
static txs_stream stream;
static txs_transfer queued;
static cudaGraphExec_t graph;

static void load_order(void) {
    indices = memory_load(memory_spare(&suite_pool), MEMORY_DEVICE, order, sizeof order);
    ck_assert_ptr_nonnull(indices);
}

/* The pools keep their addresses, which a graph holds. */
static void load_new_data(uint64_t seed, order_kind kind) {
    rng r = {seed};
    size_t *drawn = draw_order(&r, kind, COUNT);
    for (size_t i = 0; i < COUNT; i++) order[i] = (uint32_t)drawn[i];
    free(drawn);
    load_order();
    rng_fill(&r, expected, sizeof expected);
    for (int i = 0; i < 2; i++) ASSERT_OK(txs_store_upload(stores[i], expected[i], BYTES, NULL));
    buffer = memory_load(&suite_pool, buffer_memory, expected[BUFFER], BYTES);
    ck_assert_ptr_nonnull(buffer);
}

static void assert_as_expected(void) {
    static unsigned char back[BYTES];
    for (int i = 0; i < 2; i++)
        ASSERT_OK(txs_store_verify(stores[i], expected[i], BYTES, NULL, NULL));
    ck_assert(memory_read(&suite_pool, buffer_memory, back, BYTES));
    ck_assert_msg(memcmp(back, (void *)expected[BUFFER], BYTES) == 0, "the buffer is wrong");
}

static void release(void) {
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaGraph_t abandoned = NULL;
    if (stream) cudaStreamIsCapturing(stream, &capture);
    if (capture != cudaStreamCaptureStatusNone) cudaStreamEndCapture(stream, &abandoned);
    if (graph) cudaGraphExecDestroy(graph);
    for (int i = 0; i < 2; i++) txs_store_destroy(stores[i]);
    stores[0] = stores[1] = NULL;
    graph = NULL;
    stream = NULL;
}

static void set_up(void) {
    /* A test that failed may have left its capture open. */
    release();
    memory_take_cuda_error();
    txs_schema gathered = point_schema;
    gathered.access = TXS_GATHER;
    stores[STORE] = suite_store(&point_schema, txs_shape_list(COUNT));
    stores[OTHER_STORE] = suite_store(&gathered, txs_shape_list(COUNT));
    stream = memory_stream(&suite_pool);
    queued = (txs_transfer){.stream = stream, .async = true};
    buffer_memory = MEMORY_DEVICE;
    load_new_data(0, ORDER_RANDOM);
}

static void begin_capture(void) {
    ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
}

static void end_capture(void) {
    cudaGraph_t captured = NULL;
    ASSERT_CUDA(cudaStreamEndCapture(stream, &captured));
    ASSERT_CUDA(cudaGraphInstantiate(&graph, captured, 0));
    ASSERT_CUDA(cudaGraphDestroy(captured));
}

/* ---- Calls that can be captured ---- */

/* Those up to COPY_BY_INDICES take indices, and up to SCATTER may not repeat one. */
typedef enum call {
    REORDER,
    SCATTER,
    GATHER,
    FILL_BY_INDICES,
    COPY_BY_INDICES,
    UPLOAD,
    PACKED_UPLOAD,
    DOWNLOAD,
    FILL,
    COPY,
    COPY_A_MEMBER,
    COPY_OVERLAPPING,
    CALLS
} call;

static txs_status make_call(call which) {
    txs_store *store = stores[STORE], *other = stores[OTHER_STORE];
    const txs_indices all = txs_indices_32(indices, COUNT);
    static point value;
    txs_transfer x = queued;
    if (which == SCATTER || which == GATHER) x.part = txs_part_indices(all, 0);
    if (which == FILL_BY_INDICES) x.part = txs_part_indices(txs_indices_32(indices, COUNT / 2), 0);
    if (which == COPY_OVERLAPPING) x.part = txs_part_range(SHIFT, COUNT - SHIFT);
    if (which == COPY_A_MEMBER) x.members = "y";
    x.packed = which == PACKED_UPLOAD;
    switch (which) {
    case REORDER: return txs_store_reorder(store, all, &x);
    case SCATTER:
    case UPLOAD:
    case PACKED_UPLOAD: return txs_store_upload(store, buffer, BYTES, &x);
    case GATHER:
    case DOWNLOAD: return txs_store_download(store, buffer, BYTES, &x);
    case FILL_BY_INDICES:
    case FILL: {
        value = filling;
        const txs_status status = txs_store_fill(store, &value, sizeof value, &x);
        value = (point){0};
        return status;
    }
    case COPY_BY_INDICES: return txs_store_copy(store, other, txs_part_indices(all, 0), &x);
    case COPY_OVERLAPPING:
        return txs_store_copy(store, store, txs_part_range(0, COUNT - SHIFT), &x);
    default: return txs_store_copy(store, other, (txs_part){0}, &x);
    }
}

static void expect_call(call which) {
    point *store = expected[STORE];
    memcpy(old, expected, sizeof old);
    for (size_t i = 0; i < COUNT; i++) {
        if (which == REORDER) store[i] = old[STORE][order[i]];
        if (which == SCATTER) store[order[i]] = old[BUFFER][i];
        if (which == GATHER) expected[BUFFER][i] = old[STORE][order[i]];
        if (which == FILL_BY_INDICES && i < COUNT / 2) store[order[i]] = filling;
        if (which == COPY_BY_INDICES) store[i] = old[OTHER_STORE][order[i]];
        if (which == UPLOAD || which == PACKED_UPLOAD) store[i] = old[BUFFER][i];
        if (which == DOWNLOAD) expected[BUFFER][i] = old[STORE][i];
        if (which == FILL) store[i] = filling;
        if (which == COPY) store[i] = old[OTHER_STORE][i];
        if (which == COPY_A_MEMBER) memcpy(&store[i].y, &old[OTHER_STORE][i].y, sizeof(float));
        if (which == COPY_OVERLAPPING && i >= SHIFT) store[i] = old[STORE][i - SHIFT];
    }
}

static txs_status replay(void) {
    ASSERT_CUDA(cudaGraphLaunch(graph, stream));
    return txs_store_wait(stores[STORE], stream);
}

static void assert_replays(const call *calls, size_t count) {
    static const order_kind kinds[] = {ORDER_LOCAL, ORDER_RANDOM, ORDER_FAR_JUMPS};
    for (size_t round = 0; round < LENGTH(kinds); round++) {
        load_new_data(round + 1, kinds[round]);
        for (size_t i = 0; i < count; i++) expect_call(calls[i]);
        ASSERT_OK(replay());
        assert_as_expected();
    }
}

static void capture(const call *calls, size_t count) {
    begin_capture();
    for (size_t i = 0; i < count; i++) ASSERT_OK(make_call(calls[i]));
    end_capture();
    assert_as_expected();
}

START_TEST(a_captured_call_replays_with_new_data) {
    const call which = (call)_i;
    capture(&which, 1);
    assert_replays(&which, 1);
}
END_TEST

START_TEST(a_captured_buffer_may_be_in_any_memory_but_pageable) {
    const call calls[] = {UPLOAD, REORDER, DOWNLOAD};
    buffer_memory = (memory_kind)_i;
    load_new_data(0, ORDER_RANDOM);
    capture(calls, LENGTH(calls));
    assert_replays(calls, LENGTH(calls));
}
END_TEST

START_TEST(a_graph_of_many_calls_outlives_the_scratch_memory) {
    const call calls[] = {SCATTER, REORDER, COPY_OVERLAPPING, COPY_A_MEMBER, REORDER, GATHER};
    ASSERT_OK(make_call(REORDER));
    ASSERT_OK(txs_store_wait(stores[STORE], stream));
    expect_call(REORDER);
    capture(calls, LENGTH(calls));
    txs_store *unrelated = suite_store(&point_schema, txs_shape_list(1));
    ASSERT_OK(txs_store_shrink(unrelated, NULL));
    txs_store_destroy(unrelated);
    assert_replays(calls, LENGTH(calls));
}
END_TEST

START_TEST(the_next_wait_reports_a_bad_index_in_a_replay) {
    const call which = (call)_i;
    capture(&which, 1);
    for (int repeated = 0; repeated <= (which <= SCATTER); repeated++) {
        load_new_data(7, ORDER_IDENTITY);
        order[99] = repeated ? 12345 : 7654321;
        load_order();
        ASSERT_STATUS(replay(), TXS_ERROR_INDEX);
        ASSERT_MESSAGE(repeated ? "12345" : "7654321");
        assert_as_expected();
    }
    assert_replays(&which, 1);
}
END_TEST

/* ---- Calls that cannot ---- */

static char accepted[2048];

static void note(const char *text, txs_status status) {
    const size_t length = strlen(accepted);
    if (status == TXS_ERROR_ARGUMENT && strstr(txs_error_message(), "captur")) return;
    snprintf(accepted + length, sizeof accepted - length, "%s gave %d; ", text, (int)status);
}

#define REFUSE(call) note(#call, call)

static void make_calls_that_wait_or_change_the_store(txs_store *store) {
    const txs_transfer waiting = {.stream = stream};
    txs_store *clone = NULL;
    uint64_t digest = 0;
    REFUSE(txs_store_wait(store, stream));
    REFUSE(txs_store_upload(store, buffer, BYTES, &waiting));
    REFUSE(txs_store_download(store, buffer, BYTES, &waiting));
    REFUSE(txs_store_fill(store, &filling, sizeof filling, &waiting));
    REFUSE(txs_store_copy(store, stores[OTHER_STORE], (txs_part){0}, &waiting));
    REFUSE(txs_store_reorder(store, txs_indices_32(indices, COUNT), &waiting));
    REFUSE(txs_store_digest(store, &queued, &digest));
    REFUSE(txs_store_verify(store, buffer, BYTES, &queued, NULL));
    REFUSE(
        txs_buffer_digest(&point_schema, txs_shape_list(COUNT), buffer, BYTES, &queued, &digest));
    REFUSE(txs_store_reserve(store, 9 * COUNT, stream));
    REFUSE(txs_store_resize(store, COUNT - 1, stream));
    REFUSE(txs_store_append(store, 1, buffer, BYTES, &queued));
    REFUSE(txs_store_shrink(store, stream));
    REFUSE(txs_store_remove(store, buffer, COUNT, stream));
    REFUSE(txs_store_rotate(store, 1, stream));
    REFUSE(txs_store_swap(store, stores[OTHER_STORE], stream));
    REFUSE(txs_store_clone(store, NULL, runner_device(), stream, &clone));
    REFUSE(txs_store_evict(store, stream));
    REFUSE(txs_store_restore(store, stream));
}

static void make_calls_that_touch_the_host(txs_store *on_host) {
    txs_store *store = stores[STORE];
    txs_transfer scatter = queued;
    scatter.part = txs_part_indices(txs_indices_32(order, COUNT), 0);
    REFUSE(txs_store_upload(store, old, BYTES, &queued));
    REFUSE(txs_store_download(store, old, BYTES, &queued));
    REFUSE(txs_store_upload(store, buffer, BYTES, &scatter));
    REFUSE(txs_store_reorder(store, scatter.part.indices, &queued));
    REFUSE(txs_store_upload(on_host, buffer, BYTES, &queued));
    REFUSE(txs_store_fill(on_host, &filling, sizeof filling, &queued));
    REFUSE(txs_store_copy(on_host, store, (txs_part){0}, &queued));
    REFUSE(txs_store_copy(store, on_host, (txs_part){0}, &queued));
}

START_TEST(other_calls_refuse_and_the_capture_goes_on) {
    const call calls[] = {UPLOAD, GATHER};
    txs_store *evicted = suite_store(&point_schema, txs_shape_list(COUNT));
    ASSERT_OK(txs_store_evict(evicted, NULL));
    ASSERT_OK(txs_store_reserve(stores[STORE], 2 * COUNT, NULL));
    *accepted = '\0';
    begin_capture();
    ASSERT_OK(make_call(calls[0]));
    if (_i == 2)
        make_calls_that_touch_the_host(evicted);
    else
        make_calls_that_wait_or_change_the_store(_i ? evicted : stores[STORE]);
    ck_assert_msg(!*accepted, "%s", accepted);
    ASSERT_OK(make_call(calls[1]));
    end_capture();
    txs_store_destroy(evicted);
    assert_as_expected();
    assert_replays(calls, LENGTH(calls));
}
END_TEST

/* ---- Other stores ---- */

/* CUDA clones no graph that allocates. */
START_TEST(a_copy_within_a_plan_puts_no_allocation_in_a_graph) {
    const txs_shape shape = txs_shape_layered(txs_shape_3d(5, 3, 7), 6);
    const size_t size = sizeof(point) * 5 * 3 * 7 * 6;
    for (int i = 0; i < 2; i++) {
        txs_store_destroy(stores[i]);
        stores[i] = suite_store(&point_schema, shape);
    }
    ASSERT_OK(txs_store_upload(stores[STORE], expected[STORE], size, NULL));
    cudaGraph_t captured = NULL, clone = NULL;
    ck_assert(!cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    ASSERT_OK(txs_store_copy(stores[OTHER_STORE], stores[STORE], (txs_part){0}, &queued));
    ck_assert(!cudaStreamEndCapture(stream, &captured) && !cudaGraphClone(&clone, captured));
    ck_assert(!cudaGraphInstantiateWithFlags(&graph, clone, 0) && !cudaGraphLaunch(graph, stream));
    ASSERT_OK(txs_store_wait(stores[OTHER_STORE], stream));
    ASSERT_OK(txs_store_verify(stores[OTHER_STORE], expected[STORE], size, NULL, NULL));
    cudaGraphDestroy(clone);
    cudaGraphDestroy(captured);
}
END_TEST

START_TEST(a_store_may_be_made_during_a_capture) {
    const call calls[] = {UPLOAD, GATHER};
    begin_capture();
    ASSERT_OK(make_call(calls[0]));
    twin made = suite_twin(&body_schema, txs_shape_list(COUNT));
    ASSERT_OK(make_call(calls[1]));
    end_capture();
    twin_check(&made);
    ASSERT_TWIN_CLOSES(&made);
    assert_replays(calls, LENGTH(calls));
}
END_TEST

static void *grow_and_sort(void *argument) {
    twin *t = argument;
    const trip how = {.transfer = {.stream = t->pool->stream}};
    twin_append(t, 3 * COUNT, &how);
    size_t *reversed = draw_order(&t->random, ORDER_REVERSED, t->shape.width);
    trip sort = {.part = PART_INDICES, .extent = {t->shape.width}, .indices = reversed};
    sort.transfer = how.transfer;
    twin_reorder(t, &sort);
    twin_resize(t, COUNT, &how);
    twin_shrink(t, &how);
    twin_validate(t, &how);
    free(reversed);
    return NULL;
}

START_TEST(another_thread_may_grow_a_store_during_a_capture) {
    const call calls[] = {UPLOAD, REORDER};
    memory_pool pool = {0};
    if (_i) memory_stream(&pool);
    twin t = suite_twin(&body_schema, txs_shape_list(100));
    t.pool = &pool;
    begin_capture();
    ASSERT_OK(make_call(calls[0]));
    suite_run_threads(grow_and_sort, &t, sizeof t, 1);
    ck_assert_msg(!*t.failure, "%s", t.failure);
    ASSERT_OK(make_call(calls[1]));
    end_capture();
    twin_check(&t);
    ASSERT_TWIN_CLOSES(&t);
    memory_release(&pool);
    assert_replays(calls, LENGTH(calls));
}
END_TEST

void add_graph_tests(Suite *suite) {
    /* With no other store alive, each capture holds the first use of its call. */
    TCase *tests = suite_case(suite, "graphs", true);
    tcase_set_tags(tests, "long");
    tcase_add_unchecked_fixture(tests, NULL, release);
    tcase_add_checked_fixture(tests, set_up, release);
    tcase_add_loop_test(tests, a_captured_call_replays_with_new_data, 0, CALLS);
    tcase_add_loop_test(tests, a_captured_buffer_may_be_in_any_memory_but_pageable, MEMORY_PINNED,
                        MEMORY_KINDS);
    tcase_add_test(tests, a_graph_of_many_calls_outlives_the_scratch_memory);
    tcase_add_loop_test(tests, the_next_wait_reports_a_bad_index_in_a_replay, 0, UPLOAD);
    tcase_add_loop_test(tests, other_calls_refuse_and_the_capture_goes_on, 0, 3);
    tcase_add_test(tests, a_copy_within_a_plan_puts_no_allocation_in_a_graph);
    tcase_add_test(tests, a_store_may_be_made_during_a_capture);
    tcase_add_loop_test(tests, another_thread_may_grow_a_store_during_a_capture, 0, 2);
}
