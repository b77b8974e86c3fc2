/* Users' kernels: the same arithmetic on a store, on an array of structs and on separate arrays. */
#include "bench/gpu.h"

#include "bench/g128_txs.h"
#include "bench/g32_txs.h"
#include "bench/g64_txs.h"
#include "bench/s128_txs.h"
#include "bench/s12_txs.h"
#include "bench/s152_txs.h"
#include "bench/s16_txs.h"
#include "bench/s24_txs.h"
#include "bench/s256_txs.h"
#include "bench/s32_txs.h"
#include "bench/s56_txs.h"
#include "bench/s64_txs.h"
#include "bench/s76_txs.h"

enum { THREADS = 256 };

static unsigned blocks_for(size_t count) { return (unsigned)(count / THREADS + 1); }
static __device__ size_t thread_index() { return blockIdx.x * (size_t)blockDim.x + threadIdx.x; }

/* Gives the templates below one spelling for every codec. */
#define CODEC(r, scalar_type)                                                                      \
    struct r##_codec {                                                                             \
        typedef r##_record record;                                                                 \
        typedef scalar_type scalar;                                                                \
        typedef r##_list list;                                                                     \
        typedef r##_grid3d grid;                                                                   \
        static const txs_schema *schema() { return &r##_schema; }                                  \
        static void take(txs_store *s, list *v) { bench_check(r##_list_view(s, TXS_ON_GPU, v)); }  \
        static void take(txs_store *s, grid *v) {                                                  \
            bench_check(r##_grid3d_view(s, TXS_ON_GPU, v));                                        \
        }                                                                                          \
        template <class... A> static __device__ record load(const A &...a) {                       \
            return r##_load(a...);                                                                 \
        }                                                                                          \
        template <class... A> static __device__ void store(const A &...a) { r##_store(a...); }     \
    }
CODEC(s12, float);
CODEC(s16, float);
CODEC(s24, double);
CODEC(s32, float);
CODEC(s56, double);
CODEC(s64, float);
CODEC(s76, float);
CODEC(s128, double);
CODEC(s152, double);
CODEC(s256, double);
CODEC(g32, float);
CODEC(g64, float);
CODEC(g128, double);

template <class C> struct alignas(16) aligned { typename C::record record; };

/* A record as its scalars, which are all of one type. */
template <class C> struct scalars {
    enum { COUNT = sizeof(typename C::record) / sizeof(typename C::scalar) };
    typename C::scalar at[COUNT];
};

template <class To, class From> static __device__ To as(const From &from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

template <class C> static txs_store *filled_store(txs_shape shape, const void *data) {
    txs_store *store = NULL;
    bench_check(txs_store_create(C::schema(), shape, TXS_DEVICE_DEFAULT, &store));
    bench_check(
        txs_store_upload(store, data, txs_store_describe(store).records * C::schema()->size, NULL));
    return store;
}

/* ---- Update: every member of every record ---- */

template <class C> static __device__ typename C::record advance(const typename C::record &record) {
    scalars<C> s = as<scalars<C>>(record);
#pragma unroll
    for (int k = 0; k < s.COUNT; k++) s.at[k] = 3 - s.at[k];
    return as<typename C::record>(s);
}

template <class C> static __global__ void update_store(typename C::list list) {
    const size_t i = thread_index();
    if (i < list.count) C::store(list, i, advance<C>(C::load(list, i)));
}

template <class C> static __global__ void update_store(typename C::grid grid) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x,
                   y = blockIdx.y * blockDim.y + threadIdx.y;
    const unsigned z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x < grid.width && y < grid.height && z < grid.depth)
        C::store(grid, x, y, z, advance<C>(C::load(grid, x, y, z)));
}

template <class C>
static __global__ void update_separate(typename C::scalar *arrays, size_t pitch, size_t count) {
    const size_t i = thread_index();
    if (i >= count) return;
    scalars<C> s;
#pragma unroll
    for (int k = 0; k < s.COUNT; k++) s.at[k] = arrays[k * pitch + i];
    s = as<scalars<C>>(advance<C>(as<typename C::record>(s)));
#pragma unroll
    for (int k = 0; k < s.COUNT; k++) arrays[k * pitch + i] = s.at[k];
}

template <class C>
static __global__ void update_structs(typename C::record *records, size_t count) {
    const size_t i = thread_index();
    if (i >= count) return;
    const typename C::record record = records[i];
    records[i] = advance<C>(record);
}

template <class C> static __global__ void update_aligned(aligned<C> *records, size_t count) {
    const size_t i = thread_index();
    if (i >= count) return;
    aligned<C> a = records[i];
    a.record = advance<C>(a.record);
    records[i] = a;
}

/* Also proves that one pass over the store does what one pass over the structs does. */
template <class C, class View> static double store_update_rate(int rank, void *data) {
    txs_store *store = filled_store<C>(bench_shape(rank, BENCH_BYTES, C::schema()->size), data);
    const size_t count = txs_store_describe(store).records, bytes = count * C::schema()->size;
    const txs_launch launch = txs_store_launch(store);
    View view;
    C::take(store, &view);
    update_store<C><<<launch.grid, launch.block>>>(view);
    update_structs<C><<<blocks_for(count), THREADS>>>((typename C::record *)data, count);
    bench_check(txs_store_verify(store, data, bytes, NULL, NULL));
    double rate = 0;
    BENCH_RATE(rate, 2 * bytes, update_store<C><<<launch.grid, launch.block>>>(view); bench_wait());
    txs_store_destroy(store);
    return rate;
}

template <class C> static void time_update(void *data) {
    const size_t size = C::schema()->size, count = BENCH_BYTES / size,
                 pitch = (count / 256 | 1) * 256 + 512;
    const size_t moved = 2 * count * size;
    const unsigned blocks = blocks_for(count);
    double separate = 0, structs = 0, padded = 0;
    BENCH_RATE(separate, moved,
               update_separate<C><<<blocks, THREADS>>>((typename C::scalar *)data, pitch, count);
               bench_wait());
    BENCH_RATE(structs, moved,
               update_structs<C><<<blocks, THREADS>>>((typename C::record *)data, count);
               bench_wait());
    BENCH_RATE(padded, moved, update_aligned<C><<<blocks, THREADS>>>((aligned<C> *)data, count);
               bench_wait());
    for (int rank = 1; rank <= 3; rank += 2) {
        const double ours = rank == 1 ? store_update_rate<C, typename C::list>(rank, data)
                                      : store_update_rate<C, typename C::grid>(rank, data);
        const char *shape = bench_rank_name(rank);
        bench_report("update", ours, separate, "GB/s", "%zu B, %s", size, shape);
        bench_report(size >= 32 && size <= 152 ? "update-aos" : "update-aos-other", ours, structs,
                     "GB/s", "%zu B, %s", size, shape);
        bench_report("update-aligned", ours, padded, "GB/s", "%zu B, %s", size, shape);
    }
}

/* ---- Member: a few members of every record ---- */

template <class T> static __device__ void reflect(T *vector) {
    for (int k = 0; k < 3; k++) vector[k] = 3 - vector[k];
}

static __global__ void member_store(s64_list list) {
    const size_t i = thread_index();
    if (i >= list.count) return;
    auto pos = s64_load_pos(list, i);
    reflect(pos.v);
    s64_store_pos(list, i, pos);
}

static __global__ void member_structs(r64 *records, size_t count) {
    const size_t i = thread_index();
    if (i < count) reflect(records[i].pos);
}

static __global__ void member_store(s128_list list) {
    const size_t i = thread_index();
    if (i >= list.count) return;
    auto pos = s128_load_pos(list, i);
    auto vel = s128_load_vel(list, i);
    reflect(pos.v);
    reflect(vel.v);
    s128_store_pos(list, i, pos);
    s128_store_vel(list, i, vel);
}

static __global__ void member_structs(r128 *records, size_t count) {
    const size_t i = thread_index();
    if (i >= count) return;
    reflect(records[i].pos);
    reflect(records[i].vel);
}

template <class C> static void time_member(void *data, size_t touched) {
    const size_t size = C::schema()->size, count = BENCH_BYTES / size;
    txs_store *store = filled_store<C>(txs_shape_list(count), data);
    typename C::list list;
    C::take(store, &list);
    typename C::record *records = (typename C::record *)data;
    member_store<<<blocks_for(count), THREADS>>>(list);
    member_structs<<<blocks_for(count), THREADS>>>(records, count);
    bench_check(txs_store_verify(store, data, count * size, NULL, NULL));
    double ours = 0, structs = 0;
    BENCH_RATE(ours, 2 * count * touched, member_store<<<blocks_for(count), THREADS>>>(list);
               bench_wait());
    BENCH_RATE(structs, 2 * count * touched,
               member_structs<<<blocks_for(count), THREADS>>>(records, count);
               bench_wait());
    bench_report("member", ours, structs, "GB/s", "%zu B of %zu B", touched, size);
    txs_store_destroy(store);
}

/* ---- Gather: whole records at random ---- */

static __device__ size_t random_index(size_t count) {
    uint64_t mixed = (thread_index() + 1) * 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93U;
    return __umul64hi(mixed, count);
}

template <class C> static __device__ float total(const typename C::record &record) {
    const scalars<C> s = as<scalars<C>>(record);
    typename C::scalar sum = 0;
#pragma unroll
    for (int k = 0; k < s.COUNT; k++) sum += s.at[k];
    return (float)sum;
}

template <class C> static __global__ void gather_store(typename C::list list, float *sums) {
    sums[thread_index()] = total<C>(C::load(list, random_index(list.count)));
}

template <class C>
static __global__ void gather_aligned(const aligned<C> *__restrict__ records, size_t count,
                                      float *sums) {
    const aligned<C> a = records[random_index(count)];
    sums[thread_index()] = total<C>(a.record);
}

template <class C> static void time_gather(void *data, const char *name) {
    const size_t size = C::schema()->size, count = BENCH_BYTES / size, lookups = 1 << 24;
    float *sums = (float *)((char *)data + BENCH_BYTES);
    txs_store *store = filled_store<C>(txs_shape_list(count), data);
    typename C::list list;
    C::take(store, &list);
    double ours = 0, structs = 0;
    uint64_t digests[2];
    const txs_shape shape = txs_shape_list(lookups / 4);
    BENCH_RATE(ours, lookups, gather_store<C><<<lookups / THREADS, THREADS>>>(list, sums);
               bench_wait());
    bench_check(
        txs_buffer_digest(&s16_schema, shape, sums, lookups * sizeof *sums, NULL, &digests[0]));
    BENCH_RATE(structs, lookups,
               gather_aligned<C>
               <<<lookups / THREADS, THREADS>>>((const aligned<C> *)data, count, sums);
               bench_wait());
    bench_check(
        txs_buffer_digest(&s16_schema, shape, sums, lookups * sizeof *sums, NULL, &digests[1]));
    bench_require(digests[0] == digests[1], "the gathers differ");
    bench_report(name, ours, structs, "G records/s", "%zu B", size);
    txs_store_destroy(store);
}

template <class... C> static void time_updates(void *data) { (time_update<C>(data), ...); }
template <class... C> static void time_gathers(void *data, const char *name) {
    (time_gather<C>(data, name), ...);
}

void bench_kernels(void) {
    void *data = bench_device_random(2 * BENCH_BYTES);
    if (bench_wants("gather")) {
        time_gathers<g32_codec, g64_codec, g128_codec>(data, "gather");
        time_gathers<s32_codec, s64_codec, s128_codec>(data, "gather-by-sweep");
    }
    if (bench_wants("member")) {
        time_member<s64_codec>(data, 12);
        time_member<s128_codec>(data, 48);
    }
    if (bench_wants("update"))
        time_updates<s12_codec, s16_codec, s24_codec, s32_codec, s56_codec, s76_codec, s128_codec,
                     s152_codec, s256_codec>(data);
    bench_cuda(cudaFree(data));
}
