/* Users' kernels: the same arithmetic on a store, on an array of structs and on separate arrays. */
#include "bench/kernels.cuh"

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

/* ---- Sweeps: work on every record, in a store or in an array of structs ---- */

template <class Work, class View> static __global__ void sweep_list(View list) {
    const size_t i = thread_index();
    if (i < list.count) Work::on_store(list, i);
}

template <class Work, class View> static __global__ void sweep_grid(View grid) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x,
                   y = blockIdx.y * blockDim.y + threadIdx.y;
    const unsigned z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x < grid.width && y < grid.height && z < grid.depth) Work::on_store(grid, x, y, z);
}

template <class Work, class Record>
static __global__ void sweep_structs(Record *records, size_t count) {
    const size_t i = thread_index();
    if (i < count) Work::on_struct(records[i]);
}

/* Also proves that one pass over the store does what one pass over the structs does. */
template <class C, class Work> static double store_rate(int rank, void *data, size_t touched) {
    txs_store *store =
        filled_store(C::schema(), bench_shape(rank, BENCH_BYTES, C::schema()->size), data);
    const size_t count = txs_store_describe(store).records;
    const txs_launch shape = txs_store_launch(store);
    typename C::list list;
    typename C::grid grid;
    rank == 1 ? C::take(store, &list) : C::take(store, &grid);
    const auto launch = [&] {
        if (rank == 1)
            sweep_list<Work><<<shape.grid, shape.block>>>(list);
        else
            sweep_grid<Work><<<shape.grid, shape.block>>>(grid);
    };
    launch();
    sweep_structs<Work><<<count / THREADS + 1, THREADS>>>((typename C::record *)data, count);
    bench_check(txs_store_verify(store, data, count * C::schema()->size, NULL, NULL));
    const double rate = kernel_rate(2 * count * touched, launch);
    txs_store_destroy(store);
    return rate;
}

template <class Work, class Record> static double structs_rate(void *data, size_t touched) {
    const size_t count = BENCH_BYTES / sizeof(Record);
    return plain_rate(2 * count * touched, count, sweep_structs<Work, Record>, (Record *)data,
                      count);
}

/* ---- Update: every member ---- */

template <class C> struct update {
    typedef typename C::record record;
    static __device__ record advance(const record &before) {
        scalars<C> s = as<scalars<C>>(before);
#pragma unroll
        for (int k = 0; k < s.COUNT; k++) s.at[k] = 3 - s.at[k];
        return as<record>(s);
    }
    template <class... At> static __device__ void on_store(const At &...at) {
        C::store(at..., advance(C::load(at...)));
    }
    static __device__ void on_struct(record &stored) {
        const record before = stored;
        stored = advance(before);
    }
    static __device__ void on_struct(aligned<C> &stored) {
        aligned<C> a = stored;
        a.record = advance(a.record);
        stored = a;
    }
};

template <class C>
static __global__ void update_separate(typename C::scalar *arrays, size_t pitch, size_t count) {
    const size_t i = thread_index();
    if (i >= count) return;
    scalars<C> s;
#pragma unroll
    for (int k = 0; k < s.COUNT; k++) s.at[k] = arrays[k * pitch + i];
    s = as<scalars<C>>(update<C>::advance(as<typename C::record>(s)));
#pragma unroll
    for (int k = 0; k < s.COUNT; k++) arrays[k * pitch + i] = s.at[k];
}

template <class C> static void time_update(void *data) {
    const size_t size = C::schema()->size, count = BENCH_BYTES / size;
    const size_t pitch = (count / 256 | 1) * 256 + 512; /* aligned, and no power of two */
    const double separate = plain_rate(2 * count * size, count, update_separate<C>,
                                       (typename C::scalar *)data, pitch, count);
    const double structs = structs_rate<update<C>, typename C::record>(data, size);
    const double padded = structs_rate<update<C>, aligned<C>>(data, size);
    for (int rank = 1; rank <= 3; rank += 2) {
        const double ours = store_rate<C, update<C>>(rank, data, size);
        const char *shape = bench_rank_name(rank);
        bench_report("update", ours, separate, "GB/s", "%zu B, %s", size, shape);
        bench_report(size >= 32 && size <= 152 ? "update-aos" : "update-aos-other", ours, structs,
                     "GB/s", "%zu B, %s", size, shape);
        bench_report("update-aligned", ours, padded, "GB/s", "%zu B, %s", size, shape);
    }
}

/* ---- Member: a few members ---- */

template <class T> static __device__ void reflect(T *vector) {
    for (int k = 0; k < 3; k++) vector[k] = 3 - vector[k];
}

struct one_member {
    template <class... At> static __device__ void on_store(const At &...at) {
        auto pos = s64_load_pos(at...);
        reflect(pos.v);
        s64_store_pos(at..., pos);
    }
    static __device__ void on_struct(r64 &record) { reflect(record.pos); }
};

struct two_members {
    template <class... At> static __device__ void on_store(const At &...at) {
        auto pos = s128_load_pos(at...);
        auto vel = s128_load_vel(at...);
        reflect(pos.v);
        reflect(vel.v);
        s128_store_pos(at..., pos);
        s128_store_vel(at..., vel);
    }
    static __device__ void on_struct(r128 &record) {
        reflect(record.pos);
        reflect(record.vel);
    }
};

template <class C, class Work> static void time_member(void *data, size_t touched) {
    const double structs = structs_rate<Work, typename C::record>(data, touched);
    for (int rank = 1; rank <= 3; rank += 2)
        bench_report("member", store_rate<C, Work>(rank, data, touched), structs, "GB/s",
                     "%zu B of %zu B, %s", touched, C::schema()->size, bench_rank_name(rank));
}

/* ---- Gather: whole records at random ---- */

struct cell {
    size_t x, y, z;
};

static __device__ cell random_cell(size_t width, size_t height, size_t depth) {
    uint64_t mixed = (thread_index() + 1) * 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93U;
    return {__umul64hi(mixed, width), __umul64hi(mixed << 20, height),
            __umul64hi(mixed << 40, depth)};
}

template <class C> static __device__ float total(const typename C::record &record) {
    const scalars<C> s = as<scalars<C>>(record);
    typename C::scalar sum = 0;
#pragma unroll
    for (int k = 0; k < s.COUNT; k++) sum += s.at[k];
    return (float)sum;
}

template <class C> static __global__ void gather_list(typename C::list list, float *sums) {
    sums[thread_index()] = total<C>(C::load(list, random_cell(list.count, 1, 1).x));
}

template <class C> static __global__ void gather_grid(typename C::grid grid, float *sums) {
    const cell at = random_cell(grid.width, grid.height, grid.depth);
    sums[thread_index()] = total<C>(C::load(grid, at.x, at.y, at.z));
}

template <class C>
static __global__ void gather_aligned(const aligned<C> *__restrict__ records, txs_shape shape,
                                      float *sums) {
    const cell at = random_cell(shape.width, shape.height, shape.depth);
    const aligned<C> a = records[(at.z * shape.height + at.y) * shape.width + at.x];
    sums[thread_index()] = total<C>(a.record);
}

template <class C> static void time_gather(void *data, int rank, const char *name) {
    const size_t size = C::schema()->size, lookups = 1 << 24;
    const txs_shape shape = bench_shape(rank, BENCH_BYTES, size);
    txs_store *store = filled_store(C::schema(), shape, data);
    typename C::list list;
    typename C::grid grid;
    rank == 1 ? C::take(store, &list) : C::take(store, &grid);
    float *sums[] = {(float *)((char *)data + BENCH_ROOM),
                     (float *)((char *)data + BENCH_ROOM) + lookups};
    const double ours = rank == 1 ? plain_rate(lookups, lookups, gather_list<C>, list, sums[0])
                                  : plain_rate(lookups, lookups, gather_grid<C>, grid, sums[0]);
    const double structs =
        plain_rate(lookups, lookups, gather_aligned<C>, (const aligned<C> *)data, shape, sums[1]);
    bench_report(name, ours, structs, "G records/s", "%zu B, %s", size, bench_rank_name(rank));

    uint64_t digests[2];
    for (int i = 0; i < 2; i++)
        bench_check(txs_buffer_digest(&s16_schema, txs_shape_list(lookups / 4), sums[i],
                                      lookups * sizeof(float), NULL, &digests[i]));
    bench_require(digests[0] == digests[1], "the gathers differ");
    txs_store_destroy(store);
}

template <class... C> static void time_updates(void *data) { (time_update<C>(data), ...); }
template <class... C> static void time_gathers(void *data, int rank, const char *name) {
    (time_gather<C>(data, rank, name), ...);
}

void bench_kernels(void) {
    void *data = bench_device_random(2 * BENCH_BYTES);
    if (bench_wants("gather")) {
        time_gathers<g32_codec, g64_codec, g128_codec>(data, 1, "gather");
        time_gathers<g32_codec, g64_codec, g128_codec>(data, 3, "gather");
        time_gathers<s32_codec, s64_codec, s128_codec>(data, 1, "gather-by-sweep");
    }
    if (bench_wants("member")) {
        time_member<s64_codec, one_member>(data, 12);
        time_member<s128_codec, two_members>(data, 48);
    }
    if (bench_wants("update") || bench_wants("update-aos"))
        time_updates<s12_codec, s16_codec, s24_codec, s32_codec, s56_codec, s76_codec, s128_codec,
                     s152_codec, s256_codec>(data);
    bench_cuda(cudaFree(data));
}
