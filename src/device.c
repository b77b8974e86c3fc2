/* Choosing and describing devices. */
#include "codecs/error.h"
#include "src/cuda/cuda.h"
#include "src/store.h"

#include <unistd.h>

txs_status txs_device_count(int *count) {
    if (!count) return TXS_REFUSE("count is NULL");
    *count = 0;
    return txs_cuda_count(count);
}

txs_status txs_device_resolve(int *device) {
    if (*device == TXS_DEVICE_HOST) return TXS_OK;
    if (*device < TXS_DEVICE_DEFAULT)
        return TXS_REFUSE("device %d is not a GPU, TXS_DEVICE_HOST or TXS_DEVICE_DEFAULT", *device);
    int count = 0;
    TXS_TRY(txs_device_count(&count));
    if (*device == TXS_DEVICE_DEFAULT) {
        *device = TXS_DEVICE_HOST;
        return count ? txs_cuda_current(device) : TXS_OK;
    }
    if (*device < count) return TXS_OK;
    if (!txs_cuda_backend)
        return TXS_FAIL(TXS_ERROR_DEVICE, "no GPU cuda:%d: texelstore was built without CUDA",
                        *device);
    return TXS_FAIL(TXS_ERROR_DEVICE, "no GPU cuda:%d: CUDA finds %d on this machine", *device,
                    count);
}

txs_status txs_device_describe(int device, txs_device_info *info) {
    if (!info) return TXS_REFUSE("info is NULL");
    TXS_TRY(txs_device_resolve(&device));
    if (device != TXS_DEVICE_HOST) return txs_cuda_describe(device, info);
    *info =
        (txs_device_info){.name = "host memory",
                          .memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE),
                          .max_2d = {SIZE_MAX, SIZE_MAX},
                          .max_layered = {SIZE_MAX, SIZE_MAX, SIZE_MAX},
                          .max_3d = {SIZE_MAX, SIZE_MAX, SIZE_MAX}};
    return TXS_OK;
}
