#include "src/cuda/kernels.h"

#include "src/cuda/driver.h"

extern const unsigned long long txs_bulk_fatbin[];

static CUkernel formed[TXS_VERBS][TXS_SOURCES][TXS_MOST_GRIP + 1][2], single[TXS_LIST_KERNELS];

static CUkernel *kernel_for(txs_verb verb, int source, unsigned grip, unsigned grain) {
    return &formed[verb][source][grip][grain == 4];
}

/* A library belongs to no context, so this serves every GPU, and outlasts a reset. */
static txs_status load_kernels(void) {
    static CUlibrary library;
    if (!library)
        TXS_TRY(
            TXS_DRIVER(cuLibraryLoadData, &library, txs_bulk_fatbin, NULL, NULL, 0, NULL, NULL, 0));
#define FIND(verb, source, grip, grain)                                                            \
    TXS_TRY(TXS_DRIVER(cuLibraryGetKernel, kernel_for(TXS_VERB_##verb, source, grip, grain),       \
                       library, "txs_" #verb "_" #source "_" #grip "_" #grain));
#define FIND_SINGLE(name)                                                                          \
    TXS_TRY(TXS_DRIVER(cuLibraryGetKernel, &single[TXS_KERNEL_##name], library, "txs_" #name));
    TXS_EACH_COPY(FIND, import)
    TXS_EACH_COPY(FIND, export)
    TXS_EACH_COPY(FIND, encode)
    TXS_EACH_COPY(FIND, decode)
    TXS_EACH_INDEXED(FIND, scatter)
    TXS_EACH_INDEXED(FIND, gather)
    TXS_EACH_LIST(FIND, pick)
    TXS_EACH_SOURCE(FIND, digest)
    TXS_EACH_LIST_KERNEL(FIND_SINGLE)
    return TXS_OK;
}

static txs_status launch(const CUkernel *kernel, txs_dim3 grid, unsigned threads,
                         unsigned shared_bytes, void *args, txs_stream stream) {
    static txs_once once = {.lock = PTHREAD_MUTEX_INITIALIZER};
    TXS_TRY(txs_once_run(&once, load_kernels));
    return TXS_DRIVER(cuLaunchKernel, (CUfunction)*kernel, grid.x, grid.y, grid.z, threads, 1, 1,
                      shared_bytes, stream, &args, NULL);
}

txs_status txs_kernel_launch(txs_verb verb, txs_form form, void *args, txs_stream stream) {
    return launch(kernel_for(verb, form.source, form.grip, form.grain), form.grid, TXS_BLOCK,
                  form.shared_bytes, args, stream);
}

txs_status txs_kernel_launch_list(txs_list_kernel kernel, txs_dim3 grid, unsigned threads,
                                  void *args, txs_stream stream) {
    return launch(&single[kernel], grid, threads, 0, args, stream);
}
