#include "config.h"

#include "tests/store/ledger.h"

#include <errno.h>
#include <pthread.h>

static bool counting;
static long failing_request;
static ledger book;
bool ledger_denies_threads;

/* The library's worker threads allocate too. */
#define ADD(field, amount)                                                                         \
    (counting ? __atomic_add_fetch(&book.field, amount, __ATOMIC_RELAXED) : 0)

void ledger_open(long fail_at) {
    book = (ledger){0};
    failing_request = fail_at;
    counting = true;
}

ledger ledger_close(void) {
    counting = false;
    return book;
}

static bool denied(void) {
    if (!counting || ADD(requests, 1) != failing_request) return false;
    book.failed = true;
    return true;
}

/* Declares a function's real and wrapped forms, and begins the definition of the latter. */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

static void *block(void *made) {
    if (made) (void)ADD(blocks, 1);
    return made;
}

WRAP(void *, malloc, size_t size) { return denied() ? NULL : block(__real_malloc(size)); }

WRAP(void *, calloc, size_t count, size_t size) {
    return denied() ? NULL : block(__real_calloc(count, size));
}

WRAP(char *, strdup, const char *text) { return denied() ? NULL : block(__real_strdup(text)); }

WRAP(void *, realloc, void *old, size_t size) {
    if (denied()) return NULL;
    return old ? __real_realloc(old, size) : block(__real_malloc(size));
}

WRAP(void, free, void *data) {
    if (data) (void)ADD(blocks, -1);
    __real_free(data);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *argument) {
    return ledger_denies_threads ? EAGAIN
                                 : __real_pthread_create(thread, attributes, run, argument);
}

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>

static cudaError_t counted(cudaError_t error, long change) {
    if (error == cudaSuccess) (void)ADD(cuda_objects, change);
    return error;
}

#define MAKE(call) (denied() ? cudaErrorMemoryAllocation : counted(call, 1))
#define WRAP_RELEASE(name, type)                                                                   \
    WRAP(cudaError_t, name, type object) { return counted(__real_##name(object), object ? -1 : 0); }

WRAP(cudaError_t, cudaMalloc, void **data, size_t size) {
    (void)ADD(device_bytes, size);
    return MAKE(__real_cudaMalloc(data, size));
}

WRAP(cudaError_t, cudaHostAlloc, void **data, size_t size, unsigned flags) {
    (void)ADD(pinned_bytes, size);
    return MAKE(__real_cudaHostAlloc(data, size, flags));
}

WRAP(cudaError_t, cudaMallocHost, void **data, size_t size) {
    return __wrap_cudaHostAlloc(data, size, cudaHostAllocDefault);
}

WRAP(cudaError_t, cudaMalloc3DArray, cudaArray_t *array, const struct cudaChannelFormatDesc *format,
     struct cudaExtent extent, unsigned flags) {
    return MAKE(__real_cudaMalloc3DArray(array, format, extent, flags));
}

WRAP(cudaError_t, cudaCreateSurfaceObject, cudaSurfaceObject_t *surface,
     const struct cudaResourceDesc *resource) {
    return MAKE(__real_cudaCreateSurfaceObject(surface, resource));
}

WRAP(cudaError_t, cudaCreateTextureObject, cudaTextureObject_t *texture,
     const struct cudaResourceDesc *resource, const struct cudaTextureDesc *reading,
     const struct cudaResourceViewDesc *view) {
    (void)ADD(textures, 1);
    return MAKE(__real_cudaCreateTextureObject(texture, resource, reading, view));
}

WRAP(cudaError_t, cudaEventCreateWithFlags, cudaEvent_t *event, unsigned flags) {
    return MAKE(__real_cudaEventCreateWithFlags(event, flags));
}

WRAP(cudaError_t, cudaStreamCreateWithFlags, cudaStream_t *stream, unsigned flags) {
    return MAKE(__real_cudaStreamCreateWithFlags(stream, flags));
}

WRAP_RELEASE(cudaFree, void *)
WRAP_RELEASE(cudaFreeHost, void *)
WRAP_RELEASE(cudaFreeArray, cudaArray_t)
WRAP_RELEASE(cudaDestroySurfaceObject, cudaSurfaceObject_t)
WRAP_RELEASE(cudaDestroyTextureObject, cudaTextureObject_t)
WRAP_RELEASE(cudaEventDestroy, cudaEvent_t)
WRAP_RELEASE(cudaStreamDestroy, cudaStream_t)

#endif
