/* CUDA as a build without it sees it: no GPUs, and all memory pageable. */
#include "codecs/error.h"
#include "src/cuda/cuda.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

const txs_backend *const txs_cuda_backend = NULL;

txs_status txs_cuda_count(int *count) {
    *count = 0;
    return TXS_OK;
}

txs_status txs_cuda_locate(const void *data, size_t size, txs_location *location) {
    *location = (txs_location){.memory = TXS_PAGEABLE};
    return TXS_OK;
}

static txs_status absent(void) {
    return TXS_FAIL(TXS_ERROR_DEVICE, "texelstore was built without CUDA");
}

txs_status txs_cuda_current(int *device) { return absent(); }
txs_status txs_cuda_describe(int device, txs_device_info *info) { return absent(); }
txs_status txs_cuda_wait(txs_stream stream) { return absent(); }
txs_status txs_cuda_fetch(void *host, const void *device, size_t size) { return absent(); }
txs_status txs_cuda_digest_buffer(const txs_job *job, uint64_t *result) { return absent(); }

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
