#include "config.h"

#include "tests/store/ledger.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static bool counting;
static ledger_fault denied_kind;
static long first_denied, last_denied;
static ptrdiff_t most_bytes;
static ledger book;
bool ledger_denies_threads, ledger_soils_arrays;
void (*ledger_hears_launch)(const char *kernel, size_t blocks);

/* The library's worker threads allocate too. */
#define ADD(field, amount)                                                                         \
    (counting ? __atomic_add_fetch(&book.field, amount, __ATOMIC_RELAXED) : 0)

void ledger_open(long fail_at) {
    book = (ledger){0};
    ledger_fail(LEDGER_MEMORY, fail_at, fail_at);
    ledger_limit(PTRDIFF_MAX);
    counting = true;
}

ledger ledger_close(void) {
    counting = false;
    return book;
}

const char *ledger_fail(ledger_fault kind, long first, long last) {
    const char *culprit = book.failed;
    book.failed = NULL;
    book.requests = 0;
    denied_kind = kind;
    first_denied = first;
    last_denied = last;
    return culprit;
}

void ledger_limit(ptrdiff_t bytes) { most_bytes = bytes; }

static bool blame(const char *name) {
    const char *none = NULL;
    __atomic_compare_exchange_n(&book.failed, &none, name, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return true;
}

static bool fails(ledger_fault kind, const char *name) {
    if (!counting || kind != denied_kind) return false;
    const long number = ADD(requests, 1);
    return number >= first_denied && number <= last_denied && blame(name);
}

static bool denied(const char *name, size_t size) {
    return fails(LEDGER_MEMORY, name) ||
           (counting && ADD(bytes, 0) > most_bytes - (ptrdiff_t)size && blame(name));
}

static void hold(size_t size) {
    const ptrdiff_t now = ADD(bytes, (ptrdiff_t)size);
    if (now > ADD(peak_bytes, 0)) __atomic_store_n(&book.peak_bytes, now, __ATOMIC_RELAXED);
}

static void let_go(size_t size) { (void)ADD(bytes, -(ptrdiff_t)size); }

/* Declares a function's real and wrapped forms, and begins the definition of the latter. */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

static void *block(void *made) {
    if (made) (void)ADD(blocks, 1);
    hold(malloc_usable_size(made));
    return made;
}

WRAP(void *, malloc, size_t size) {
    return denied("malloc", size) ? NULL : block(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size) {
    return denied("calloc", count * size) ? NULL : block(__real_calloc(count, size));
}

WRAP(char *, strdup, const char *text) {
    return denied("strdup", 0) ? NULL : block(__real_strdup(text));
}

/* It counts as a move, which holds both blocks for a moment. */
WRAP(void *, realloc, void *old, size_t size) {
    const size_t old_size = malloc_usable_size(old);
    void *made = denied("realloc", size) ? NULL : block(__real_realloc(old, size));
    if (made && old_size) (void)ADD(blocks, -1);
    if (made) let_go(old_size);
    return made;
}

WRAP(void, free, void *data) {
    if (data) (void)ADD(blocks, -1);
    let_go(malloc_usable_size(data));
    __real_free(data);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *argument) {
    return ledger_denies_threads ? EAGAIN
                                 : __real_pthread_create(thread, attributes, run, argument);
}

#ifdef HAVE_CUDA
#include "codecs/numbers.h"
#include "src/cuda/driver.h"
#include "tests/runner.h"

/* ---- The CUDA runtime ---- */

/* A failure that is made here goes in the last-error slot, as a real one would. */
static _Thread_local cudaError_t planted;

WRAP(cudaError_t, cudaGetLastError, void) {
    const cudaError_t real = __real_cudaGetLastError(), error = planted ? planted : real;
    planted = cudaSuccess;
    return error;
}

static cudaError_t broken(const char *name) {
    return fails(LEDGER_CUDA, name) ? planted = cudaErrorUnknown : cudaSuccess;
}

static cudaError_t refused(const char *name, size_t size) {
    return denied(name, size) ? planted = cudaErrorMemoryAllocation : broken(name);
}

static cudaError_t counted(cudaError_t error, long change) {
    if (error == cudaSuccess) (void)ADD(cuda_objects, change);
    return error;
}

#define SPREAD(...) __VA_ARGS__

#define WRAP_CALL(name, parameters, ...)                                                           \
    WRAP(cudaError_t, name, SPREAD parameters) {                                                   \
        return broken(#name) ? planted : __real_##name(__VA_ARGS__);                               \
    }

/* A wait that fails does so with the error of work that has ended, so that too is performed. */
#define WRAP_END(name, change, parameters, ...)                                                    \
    WRAP(cudaError_t, name, SPREAD parameters) {                                                   \
        const cudaError_t error = counted(__real_##name(__VA_ARGS__), change);                     \
        return broken(#name) ? planted : error;                                                    \
    }

#define WRAP_RELEASE(name, type) WRAP_END(name, object ? -1 : 0, (type object), object)
#define MAKE(name, ...) (refused(#name, 0) ? planted : counted(__real_##name(__VA_ARGS__), 1))

WRAP(cudaError_t, cudaMalloc, void **data, size_t size) {
    (void)ADD(device_bytes, size);
    return MAKE(cudaMalloc, data, size);
}

WRAP(cudaError_t, cudaMallocHost, void **data, size_t size) {
    (void)ADD(pinned_bytes, size);
    return MAKE(cudaMallocHost, data, size);
}

WRAP(cudaError_t, cudaMemPoolCreate, cudaMemPool_t *pool, const struct cudaMemPoolProps *options) {
    return MAKE(cudaMemPoolCreate, pool, options);
}

WRAP(cudaError_t, cudaMallocFromPoolAsync, void **data, size_t size, cudaMemPool_t pool,
     cudaStream_t stream) {
    (void)ADD(device_bytes, size);
    return MAKE(cudaMallocFromPoolAsync, data, size, pool, stream);
}

static size_t array_size(struct cudaChannelFormatDesc format, struct cudaExtent extent) {
    return (size_t)(format.x + format.y + format.z + format.w) / 8 * extent.width *
           txs_max(extent.height, 1) * txs_max(extent.depth, 1);
}

static void soil(cudaArray_t array, struct cudaExtent extent, size_t size) {
    const struct cudaExtent whole = {extent.width, txs_max(extent.height, 1),
                                     txs_max(extent.depth, 1)};
    unsigned char *dirt = malloc(size);
    if (!dirt) abort();
    const struct cudaMemcpy3DParms copy = {.srcPtr = {memset(dirt, 0xA5, size),
                                                      size / whole.height / whole.depth,
                                                      whole.width, whole.height},
                                           .dstArray = array,
                                           .extent = whole,
                                           .kind = cudaMemcpyHostToDevice};
    if (cudaMemcpy3D(&copy) != cudaSuccess || cudaStreamSynchronize(NULL) != cudaSuccess) abort();
    free(dirt);
}

WRAP(cudaError_t, cudaMalloc3DArray, cudaArray_t *array, const struct cudaChannelFormatDesc *format,
     struct cudaExtent extent, unsigned flags) {
    const size_t size = array_size(*format, extent);
    if (refused("cudaMalloc3DArray", size)) return planted;
    const cudaError_t error = __real_cudaMalloc3DArray(array, format, extent, flags);
    if (error == cudaSuccess) hold(size);
    if (error == cudaSuccess && ledger_soils_arrays) soil(*array, extent, size);
    return counted(error, 1);
}

static long let_array_go(cudaArray_t array) {
    struct cudaChannelFormatDesc format;
    struct cudaExtent extent;
    unsigned flags;
    if (counting && array && cudaArrayGetInfo(&format, &extent, &flags, array) == cudaSuccess)
        let_go(array_size(format, extent));
    return array ? -1 : 0;
}

WRAP(cudaError_t, cudaFreeArray, cudaArray_t array) {
    const long change = let_array_go(array);
    const cudaError_t error = counted(__real_cudaFreeArray(array), change);
    return broken("cudaFreeArray") ? planted : error;
}

WRAP(cudaError_t, cudaCreateSurfaceObject, cudaSurfaceObject_t *surface,
     const struct cudaResourceDesc *resource) {
    return MAKE(cudaCreateSurfaceObject, surface, resource);
}

WRAP(cudaError_t, cudaCreateTextureObject, cudaTextureObject_t *texture,
     const struct cudaResourceDesc *resource, const struct cudaTextureDesc *reading,
     const struct cudaResourceViewDesc *view) {
    (void)ADD(textures, 1);
    return MAKE(cudaCreateTextureObject, texture, resource, reading, view);
}

WRAP(cudaError_t, cudaEventCreateWithFlags, cudaEvent_t *event, unsigned flags) {
    return MAKE(cudaEventCreateWithFlags, event, flags);
}

WRAP(cudaError_t, cudaStreamCreateWithFlags, cudaStream_t *stream, unsigned flags) {
    return MAKE(cudaStreamCreateWithFlags, stream, flags);
}

/* clang-format off */
WRAP_RELEASE(cudaFree, void *)
WRAP_RELEASE(cudaFreeHost, void *)
WRAP_RELEASE(cudaMemPoolDestroy, cudaMemPool_t)
WRAP_RELEASE(cudaDestroySurfaceObject, cudaSurfaceObject_t)
WRAP_RELEASE(cudaDestroyTextureObject, cudaTextureObject_t)
WRAP_RELEASE(cudaEventDestroy, cudaEvent_t)
WRAP_RELEASE(cudaStreamDestroy, cudaStream_t)
WRAP_END(cudaFreeAsync, data ? -1 : 0, (void *data, cudaStream_t s), data, s)
WRAP_END(cudaDeviceSynchronize, 0, (void), )
WRAP_END(cudaEventSynchronize, 0, (cudaEvent_t event), event)
WRAP_END(cudaStreamSynchronize, 0, (cudaStream_t s), s)

WRAP_CALL(cudaDeviceGraphMemTrim, (int device), device)
WRAP_CALL(cudaDriverGetVersion, (int *version), version)
WRAP_CALL(cudaGetDevice, (int *device), device)
WRAP_CALL(cudaGetDeviceCount, (int *count), count)
#if CUDART_VERSION < 13000
WRAP_CALL(cudaGetDeviceProperties_v2, (struct cudaDeviceProp *p, int device), p, device)
#else
WRAP_CALL(cudaGetDeviceProperties, (struct cudaDeviceProp *p, int device), p, device)
#endif
WRAP_CALL(cudaEventRecord, (cudaEvent_t event, cudaStream_t s), event, s)
WRAP_CALL(cudaHostGetDevicePointer, (void **alias, void *data, unsigned f), alias, data, f)
WRAP_CALL(cudaMemPoolGetAttribute, (cudaMemPool_t p, enum cudaMemPoolAttr a, void *v), p, a, v)
WRAP_CALL(cudaMemPoolSetAttribute, (cudaMemPool_t p, enum cudaMemPoolAttr a, void *v), p, a, v)
WRAP_CALL(cudaMemPoolTrimTo, (cudaMemPool_t pool, size_t size), pool, size)
WRAP_CALL(cudaMemcpy3DAsync, (const struct cudaMemcpy3DParms *p, cudaStream_t s), p, s)
WRAP_CALL(cudaMemcpyAsync,
          (void *to, const void *from, size_t size, enum cudaMemcpyKind kind, cudaStream_t s),
          to, from, size, kind, s)
WRAP_CALL(cudaMemsetAsync, (void *to, int byte, size_t size, cudaStream_t s), to, byte, size, s)
WRAP_CALL(cudaStreamGetId, (cudaStream_t s, unsigned long long *id), s, id)
WRAP_CALL(cudaStreamWaitEvent, (cudaStream_t s, cudaEvent_t event, unsigned f), s, event, f)
/* clang-format on */

/* ---- The driver ---- */

static txs_driver_functions driver;
static _Thread_local int pushed_contexts;

static CUresult outcome(const char *name, CUresult result) {
    return fails(LEDGER_CUDA, name) ? CUDA_ERROR_UNKNOWN : result;
}

#define DRIVE(kind, name, ...) (fails(kind, #name) ? CUDA_ERROR_UNKNOWN : driver.name(__VA_ARGS__))
#define DRIVER_CALL(kind, name, parameters, ...)                                                   \
    static CUresult fake_##name parameters { return DRIVE(kind, name, __VA_ARGS__); }

/* clang-format off */
DRIVER_CALL(LEDGER_CONTEXT, cuCtxGetId, (CUcontext c, unsigned long long *id), c, id)
DRIVER_CALL(LEDGER_CUDA, cuDeviceGet, (CUdevice *device, int ordinal), device, ordinal)
DRIVER_CALL(LEDGER_CUDA, cuEventQuery, (CUevent event), event)
DRIVER_CALL(LEDGER_CUDA, cuStreamIsCapturing, (CUstream s, CUstreamCaptureStatus *state), s, state)
DRIVER_CALL(LEDGER_CUDA, cuPointerGetAttributes,
            (unsigned count, CUpointer_attribute *names, void **values, CUdeviceptr address),
            count, names, values, address)
DRIVER_CALL(LEDGER_CUDA, cuLibraryLoadData,
            (CUlibrary *library, const void *code, CUjit_option *jit, void **jit_values,
             unsigned jit_count, CUlibraryOption *options, void **values, unsigned count),
            library, code, jit, jit_values, jit_count, options, values, count)
/* clang-format on */

enum { MOST_KERNELS = 1024 };

/* The library's names for its kernels are literals. */
static struct {
    CUkernel kernel;
    const char *name;
} kernels[MOST_KERNELS];

static CUresult fake_cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name) {
    const CUresult result = DRIVE(LEDGER_CUDA, cuLibraryGetKernel, kernel, library, name);
    size_t i = 0;
    while (i + 1 < MOST_KERNELS && kernels[i].name && kernels[i].name != name) i++;
    kernels[i].kernel = *kernel;
    kernels[i].name = name;
    return result;
}

static CUresult fake_cuLaunchKernel(CUfunction f, unsigned x, unsigned y, unsigned z, unsigned bx,
                                    unsigned by, unsigned bz, unsigned shared, CUstream stream,
                                    void **arguments, void **extra) {
    for (size_t i = 0; ledger_hears_launch && i < MOST_KERNELS; i++)
        if (kernels[i].kernel == (CUkernel)f)
            ledger_hears_launch(kernels[i].name, (size_t)x * y * z);
    return DRIVE(LEDGER_CUDA, cuLaunchKernel, f, x, y, z, bx, by, bz, shared, stream, arguments,
                 extra);
}

static CUresult fake_cuCtxPushCurrent(CUcontext context) {
    const CUresult result = DRIVE(LEDGER_CONTEXT, cuCtxPushCurrent, context);
    pushed_contexts += result == CUDA_SUCCESS;
    return result;
}

static CUresult fake_cuCtxPopCurrent(CUcontext *context) {
    pushed_contexts--;
    return outcome("cuCtxPopCurrent", driver.cuCtxPopCurrent(context));
}

static CUresult fake_cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    const CUresult result = DRIVE(LEDGER_CUDA, cuDevicePrimaryCtxRetain, context, device);
    if (result == CUDA_SUCCESS) (void)ADD(cuda_objects, 1);
    return result;
}

static CUresult fake_cuDevicePrimaryCtxRelease(CUdevice device) {
    (void)ADD(cuda_objects, -1);
    return outcome("cuDevicePrimaryCtxRelease", driver.cuDevicePrimaryCtxRelease(device));
}

static CUresult fake_cuMemPoolDestroy(CUmemoryPool pool) {
    (void)ADD(cuda_objects, -1);
    return outcome("cuMemPoolDestroy", driver.cuMemPoolDestroy(pool));
}

/* Going back from the relaxed mode is a release. */
static CUresult fake_cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    if (*mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return DRIVE(LEDGER_CUDA, cuThreadExchangeStreamCaptureMode, mode);
    return outcome("cuThreadExchangeStreamCaptureMode",
                   driver.cuThreadExchangeStreamCaptureMode(mode));
}

/* As the library fills a place in its table, a fake takes that place. */
static cudaError_t substitute(void **place, cudaError_t error) {
#define SUBSTITUTE(name)                                                                           \
    if (error == cudaSuccess && place == (void **)&txs_driver.name) {                              \
        driver.name = txs_driver.name;                                                             \
        txs_driver.name = fake_##name;                                                             \
    }
    TXS_EACH_DRIVER_FUNCTION(SUBSTITUTE)
    return error;
}

#if CUDART_VERSION >= 12050
WRAP(cudaError_t, cudaGetDriverEntryPointByVersion, const char *name, void **place,
     unsigned version, unsigned long long flags, enum cudaDriverEntryPointQueryResult *found) {
    if (broken("cudaGetDriverEntryPointByVersion")) return planted;
    return substitute(place,
                      __real_cudaGetDriverEntryPointByVersion(name, place, version, flags, found));
}
#else
WRAP(cudaError_t, cudaGetDriverEntryPoint, const char *name, void **place, unsigned long long flags,
     enum cudaDriverEntryPointQueryResult *found) {
    if (broken("cudaGetDriverEntryPoint")) return planted;
    return substitute(place, __real_cudaGetDriverEntryPoint(name, place, flags, found));
}
#endif

const char *ledger_disturbance(void) {
    if (!runner_on_gpu()) return NULL;
    const cudaError_t error = __wrap_cudaGetLastError();
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
    int device = -1;
    cudaThreadExchangeStreamCaptureMode(&mode);
    __real_cudaGetDevice(&device);
    if (pushed_contexts || device != runner_device()) return "another context is current";
    if (mode != cudaStreamCaptureModeGlobal) return "the capture mode has changed";
    return error == cudaSuccess ? NULL : "an error is left in the last-error slot";
}

#else

const char *ledger_disturbance(void) { return NULL; }

#endif
