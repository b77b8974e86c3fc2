/* Permutations and masks, made on the device, and CUB's way of removing records. */
#include "bench/kernels.cuh"

#include "bench/records.h"

#ifdef __NVCC__ /* clang-tidy cannot parse CUB */
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>
#endif

enum { NEAR = 256, FAR_PERCENT = 3 };

static __device__ bool by_chance(uint64_t i, unsigned percent) {
    return __umulhi(random_word(i), 100) < percent;
}

/* Sorted by i plus at most NEAR, a record can pass only those that were within NEAR of it. */
static __global__ void make_keys(uint32_t *keys, uint32_t *order, uint32_t count,
                                 bench_disorder disorder) {
    const size_t i = thread_index();
    if (i >= count) return;
    const bool far = disorder == BENCH_MIXED && by_chance(count + i, FAR_PERCENT);
    const uint32_t random = random_word(i);
    keys[i] = disorder == BENCH_RANDOM ? random
              : far                    ? __umulhi(random, count)
                                       : (uint32_t)i + __umulhi(random, NEAR + 1);
    order[i] = (uint32_t)i;
}

uint32_t *bench_order(size_t count, bench_disorder disorder) {
    uint32_t *order = (uint32_t *)bench_device_bytes(count * sizeof *order);
    uint32_t *keys = (uint32_t *)bench_device_bytes(3 * count * sizeof *keys);
    uint32_t *sorted = keys + count, *unsorted = sorted + count;
    make_keys<<<count / THREADS + 1, THREADS>>>(keys, unsorted, (uint32_t)count, disorder);
    size_t room = 0;
    const auto sort = [&](void *scratch) {
        bench_cuda(cub::DeviceRadixSort::SortPairs(scratch, room, keys, sorted, unsorted, order,
                                                   (uint32_t)count));
    };
    sort(NULL);
    void *scratch = bench_device_bytes(room);
    sort(scratch);
    bench_wait();
    bench_cuda(cudaFree(scratch));
    bench_cuda(cudaFree(keys));
    return order;
}

static __global__ void make_masks(uint8_t *removed, uint8_t *kept, size_t count, unsigned percent) {
    const size_t i = thread_index();
    if (i >= count) return;
    removed[i] = by_chance(i, percent);
    kept[i] = !by_chance(i, percent);
}

void bench_masks(uint8_t *removed, uint8_t *kept, size_t count, unsigned percent) {
    make_masks<<<count / THREADS + 1, THREADS>>>(removed, kept, count, percent);
    bench_wait();
}

/* The time includes fetching the count, which txs_store_remove also has to do. */
template <class Record>
static double select_seconds(Record *, bench_arrays a, const uint8_t *kept, size_t *count) {
    size_t room = 0, *selected = (size_t *)bench_device_bytes(sizeof *selected);
    const auto select = [&](void *scratch) {
        bench_cuda(cub::DeviceSelect::Flagged(scratch, room, (const Record *)a.in, kept,
                                              (Record *)a.out, selected, (int)a.count));
    };
    select(NULL);
    void *scratch = bench_device_bytes(room);
    double per_second = 0;
    BENCH_BRIEF_RATE(per_second, 1e9, select(scratch); bench_cuda(
                         cudaMemcpy(count, selected, sizeof *count, cudaMemcpyDeviceToHost)));
    bench_cuda(cudaFree(scratch));
    bench_cuda(cudaFree(selected));
    return 1 / per_second;
}

double bench_select(bench_arrays a, const uint8_t *kept, size_t *count) {
    double seconds = 0;
    with_record<r12, r16, r24, r32, r56, r64, r76, r128, r152, r256>(a.size, [&](auto *record) {
        /* CUDA 12.0's CUB runs out of shared memory. */
        if constexpr (CUDART_VERSION >= 13000 || sizeof *record <= sizeof(r152))
            seconds = select_seconds(record, a, kept, count);
    });
    return seconds;
}

static __global__ void count_up(uint32_t *indices, size_t count) {
    const size_t i = thread_index();
    if (i < count) indices[i] = (uint32_t)i;
}

uint32_t *bench_survivors(const uint8_t *kept, size_t count, size_t *left) {
    uint32_t *all = (uint32_t *)bench_device_bytes(count * sizeof *all);
    uint32_t *survivors = (uint32_t *)bench_device_bytes(count * sizeof *all);
    count_up<<<count / THREADS + 1, THREADS>>>(all, count);
    select_seconds(all, {survivors, all, count, sizeof *all}, kept, left);
    bench_cuda(cudaFree(all));
    return survivors;
}
