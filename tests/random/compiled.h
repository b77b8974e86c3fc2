/* What the source of a witness is made of. */
#ifndef TESTS_RANDOM_COMPILED_H
#define TESTS_RANDOM_COMPILED_H

#include "tests/random/witness.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */

#define SPAN(r, path)                                                                              \
    { offsetof(struct r##_holder, path), sizeof(((struct r##_holder *)0)->path) }

/* These stand in a function with DEFINE_ON_HOST's arguments. */
#define LOAD(r, name, ...)                                                                         \
    {                                                                                              \
        const r##_value##name value = r##_load##name(view, __VA_ARGS__);                           \
        memcpy(data, (const void *)&value, sizeof value);                                          \
    }
#define STORE(r, name, ...) r##_store##name(view, __VA_ARGS__, *(r##_value##name *)data)
#define LOAD_BIT_FIELD(r, name, ...) *(uint64_t *)data = (uint64_t)r##_load##name(view, __VA_ARGS__)

#define DEFINE_ON_HOST(r)                                                                          \
    static const char *r##_perform(txs_store *store, errand work) {                                \
        r##_list view;                                                                             \
        if (r##_list_view(store, TXS_ON_HOST, &view) != TXS_OK) return txs_error_message();        \
        for (size_t i = 0; i < work.count; i++)                                                    \
            r##_step(view, i, work.tasks[i], work.data + i * work.stride, work.stride / 2);        \
        return NULL;                                                                               \
    }

#ifdef __CUDACC__

template <class View>
static const char *launch(void (*kernel)(View, errand), View view, errand work) {
    const size_t data_size = work.count * work.stride, tasks_size = work.count * sizeof(task);
    errand there = work;
    cudaMalloc(&there.data, data_size + tasks_size);
    there.tasks = (const task *)(there.data + data_size);
    cudaMemcpy(there.data, work.data, data_size, cudaMemcpyHostToDevice);
    cudaMemcpy(there.data + data_size, work.tasks, tasks_size, cudaMemcpyHostToDevice);
    kernel<<<(unsigned)work.count / 32 + 1, 32>>>(view, there);
    cudaMemcpy(work.data, there.data, data_size, cudaMemcpyDeviceToHost);
    cudaFree(there.data);
    const cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? NULL : cudaGetErrorString(error);
}

/* Each leaves a comment in the PTX unless a member of *p is where the host has it. */
#define EXPECT(truth)                                                                              \
    if (!(truth)) asm volatile("// misplaced");
#define EXPECT_SPAN(p, member, offset, size)                                                       \
    EXPECT((char *)&member - (char *)p == offset && (char *)(&member + 1) - (char *)&member == size)
#define EXPECT_BIT(p, member, bit)                                                                 \
    {                                                                                              \
        alignas(DATA_ALIGNMENT) unsigned char bytes[2 * sizeof *p + DATA_ALIGNMENT] = {0};         \
        bytes[bit / 8] = 1 << bit % 8;                                                             \
        p = (decltype(p))bytes;                                                                    \
        EXPECT((unsigned)member & 1)                                                               \
    }

#define DEFINE_ON_GPU(r)                                                                           \
    static __global__ void r##_kernel(r##_list view, errand work) {                                \
        const size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;                            \
        if (i < work.count)                                                                        \
            r##_step(view, i, work.tasks[i], work.data + i * work.stride, work.stride / 2);        \
    }                                                                                              \
    static const char *r##_perform(txs_store *store, errand work) {                                \
        r##_list view;                                                                             \
        if (r##_list_view(store, TXS_ON_GPU, &view) != TXS_OK) return txs_error_message();         \
        return launch(r##_kernel, view, work);                                                     \
    }

#endif

#define DEFINE_WITNESS(r)                                                                          \
    witness r##_witness = {&r##_schema, sizeof(r),          __alignof__(r), sizeof(r##_texels),    \
                           r##_spans,   r##_read_bit_field, r##_perform};

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
