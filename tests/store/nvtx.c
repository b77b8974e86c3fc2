/* Calls show up as NVTX ranges. This file is the profiler: NVTX looks for one that is linked in
 * when none is given by NVTX_INJECTION64_PATH. */
#include "tests/store/suite.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

static _Thread_local int depth;
static _Thread_local char outermost[64];

static int push(const char *name) {
    if (!depth) snprintf(outermost, sizeof outermost, "%s", name);
    return depth++;
}

static int pop(void) { return --depth; }

static int push_in_domain(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    (void)domain;
    return push(event->messageType == NVTX_MESSAGE_TYPE_ASCII ? event->message.ascii : "");
}

static int pop_in_domain(nvtxDomainHandle_t domain) {
    (void)domain;
    return pop();
}

static int attach(NvtxGetExportTableFunc_t get_table) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable plain = NULL, domains = NULL;
    unsigned size = 0;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &plain, &size) ||
        !callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &domains, &size))
        return 0;
    *plain[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
    *plain[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
    *domains[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push_in_domain;
    *domains[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop_in_domain;
    return 1;
}

NvtxInitializeInjectionNvtxFunc_t InitializeInjectionNvtx2_fnptr = attach;

#define ASSERT_RANGE(status, function, ...)                                                        \
    do {                                                                                           \
        *outermost = '\0';                                                                         \
        ASSERT_STATUS(function(__VA_ARGS__), status);                                              \
        ck_assert_str_eq(outermost, #function);                                                    \
        ck_assert_int_eq(depth, 0);                                                                \
    } while (0)

START_TEST(each_call_is_one_range_with_its_name) {
    const txs_shape shape = txs_shape_list(2);
    const uint32_t order[] = {1, 0, 2, 3};
    const unsigned char mask[] = {0, 0, 1, 1};
    point points[2] = {{1, 2, 3}, {4, 5, 6}};
    txs_store *store = NULL, *clone = NULL;
    uint64_t digest = 0;
    ASSERT_RANGE(TXS_OK, txs_store_create, &point_schema, shape, runner_device(), &store);
    ASSERT_RANGE(TXS_OK, txs_store_fill, store, points, sizeof *points, NULL);
    ASSERT_RANGE(TXS_OK, txs_store_upload, store, points, sizeof points, NULL);
    ASSERT_RANGE(TXS_OK, txs_store_download, store, points, sizeof points, NULL);
    ASSERT_RANGE(TXS_OK, txs_store_digest, store, NULL, &digest);
    ASSERT_RANGE(TXS_OK, txs_buffer_digest, &point_schema, shape, points, sizeof points, NULL,
                 &digest);
    ASSERT_RANGE(TXS_OK, txs_store_verify, store, points, sizeof points, NULL, NULL);
    ASSERT_RANGE(TXS_OK, txs_store_wait, store, NULL);
    ASSERT_RANGE(TXS_OK, txs_store_reserve, store, 3, NULL);
    ASSERT_RANGE(TXS_OK, txs_store_append, store, 2, points, sizeof points, NULL);
    ASSERT_RANGE(TXS_OK, txs_store_reorder, store, txs_indices_32(order, 4), NULL);
    ASSERT_RANGE(TXS_ERROR_ARGUMENT, txs_store_remove, store, mask, 3, NULL);
    ASSERT_RANGE(TXS_OK, txs_store_remove, store, mask, 4, NULL);
    ASSERT_RANGE(TXS_OK, txs_store_resize, store, 9, NULL);
    ASSERT_RANGE(TXS_OK, txs_store_shrink, store, NULL);
    ASSERT_RANGE(TXS_OK, txs_store_clone, store, NULL, runner_device(), NULL, &clone);
    ASSERT_RANGE(TXS_OK, txs_store_copy, clone, store, (txs_part){0}, NULL);
    ASSERT_RANGE(TXS_OK, txs_store_evict, store, NULL);
    ASSERT_RANGE(TXS_OK, txs_store_restore, store, NULL);
    txs_store_destroy(clone);
    txs_store_destroy(store);
    ck_assert_int_eq(depth, 0);
}
END_TEST

void add_nvtx_tests(Suite *suite) {
    TCase *tests = suite_case(suite, "NVTX", false);
    tcase_set_tags(tests, "traced");
    tcase_add_test(tests, each_call_is_one_range_with_its_name);
}
#else /* conda has NVTX in a package of its own, and the library does without */
void add_nvtx_tests(Suite *suite) { (void)suite; }
#endif
