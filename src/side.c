#include "src/side.h"

#include "config.h"

#ifdef HAVE_CUDA
#include "src/cuda/gpu.h"

txs_status txs_side_open(int device, txs_side_stream *side) {
    *side = (txs_side_stream){0};
    if (device == TXS_DEVICE_HOST) return TXS_OK;
    TXS_TRY(txs_gpu_open(device, &side->gpu));
    TXS_TRY(txs_gpu_enter(side->gpu));
    return txs_gpu_leave(TXS_CUDA(cudaStreamCreateWithFlags, &side->stream, cudaStreamNonBlocking));
}

void txs_side_close(txs_side_stream *side) {
    if (side->stream && txs_gpu_enter(side->gpu) == TXS_OK) {
        /* Scratch memory may have been freed on it, and the pool may be about to go. */
        txs_cuda_ignore(cudaStreamSynchronize(side->stream));
        txs_cuda_ignore(cudaStreamDestroy(side->stream));
        txs_gpu_leave(TXS_OK);
    }
    if (side->gpu) txs_gpu_close(side->gpu);
    *side = (txs_side_stream){0};
}

txs_status txs_side_follow(const txs_side_stream *side, txs_stream stream) {
    if (!side->gpu) return TXS_OK;
    TXS_TRY(txs_gpu_enter(side->gpu));
    cudaEvent_t event = NULL;
    txs_status status = TXS_CUDA(cudaEventCreateWithFlags, &event, cudaEventDisableTiming);
    if (status == TXS_OK) status = TXS_CUDA(cudaEventRecord, event, stream);
    if (status == TXS_OK) status = TXS_CUDA(cudaStreamWaitEvent, side->stream, event, 0);
    if (event) txs_cuda_ignore(cudaEventDestroy(event));
    return txs_gpu_leave(status);
}
#else
txs_status txs_side_open(int device, txs_side_stream *side) {
    (void)device;
    *side = (txs_side_stream){0};
    return TXS_OK;
}

void txs_side_close(txs_side_stream *side) { (void)side; }

txs_status txs_side_follow(const txs_side_stream *side, txs_stream stream) {
    (void)side;
    (void)stream;
    return TXS_OK;
}
#endif
