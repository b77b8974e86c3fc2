/* The molecular dynamics example's step: on a store, on an array of structs and on separate arrays.
 */
#include "bench/kernels.cuh"

#include "examples/lennard_jones.h"
#include "examples/particle_txs.h"

enum { CELLS = 64, DOUBLES = 10 };

struct in_store {
    particle_const_list now;
    particle_list next;
    __device__ particle load(size_t i) const { return particle_load(now, i); }
    __device__ vec3 position(size_t i) const { return particle_load_pos(now, i); }
    __device__ void store(size_t i, particle p) const { particle_store(next, i, p); }
};

struct in_structs {
    const particle *__restrict__ now;
    particle *__restrict__ next;
    __device__ particle load(size_t i) const { return now[i]; }
    __device__ vec3 position(size_t i) const { return now[i].pos; }
    __device__ void store(size_t i, particle p) const { next[i] = p; }
};

/* An array for each double, and after those one of ids. */
struct in_arrays {
    const double *__restrict__ now;
    double *__restrict__ next;
    size_t count;
    __device__ vec3 vector(size_t first, size_t i) const {
        return {now[first * count + i], now[(first + 1) * count + i], now[(first + 2) * count + i]};
    }
    __device__ vec3 position(size_t i) const { return vector(0, i); }
    __device__ particle load(size_t i) const {
        return {vector(0, i), vector(3, i), vector(6, i), now[9 * count + i],
                ((const int32_t *)(now + DOUBLES * count))[i]};
    }
    __device__ void store(size_t i, particle p) const {
        double values[DOUBLES];
        memcpy(values, &p, sizeof values);
        for (size_t k = 0; k < DOUBLES; k++) next[k * count + i] = values[k];
        ((int32_t *)(next + DOUBLES * count))[i] = p.id;
    }
};

template <class Storage> static __global__ void step(Storage particles, lj_neighbours near) {
    const size_t i = thread_index();
    if (i >= near.particles) return;
    particle p = particles.load(i);
    vec3 force = {0, 0, 0};
    for (size_t k = 0; k < near.count[i]; k++)
        lj_add_force(&force, p.pos, particles.position(near.index[k * near.particles + i]),
                     near.box);
    lj_advance(&p, force);
    particles.store(i, p);
}

template <class From, class To> static __global__ void convert(From from, To to, size_t count) {
    const size_t i = thread_index();
    if (i < count) to.store(i, from.load(i));
}

template <class Storage> static double step_rate(Storage particles, lj_neighbours near) {
    return plain_rate(near.particles, near.particles, step<Storage>, particles, near);
}

static void *on_device(const void *data, size_t size) {
    void *copy = NULL;
    bench_cuda(cudaMalloc(&copy, size));
    bench_cuda(cudaMemcpy(copy, data, size, cudaMemcpyHostToDevice));
    return copy;
}

static void time_step(const particle *all, lj_neighbours near, const char *order) {
    const size_t count = near.particles, size = count * sizeof(particle);
    bench_require(lj_find_neighbours(all, near), "no room for the neighbour list");
    near.count =
        (uint32_t *)on_device(near.count, count * (1 + LJ_MAX_NEIGHBOURS) * sizeof(uint32_t));
    near.index = near.count + count;

    void *memory[4];
    txs_store *stores[2];
    for (void *&m : memory) m = on_device(all, size);
    for (txs_store *&s : stores)
        bench_check(
            txs_store_create(&particle_schema, txs_shape_list(count), TXS_DEVICE_DEFAULT, &s));
    const in_structs structs = {(particle *)memory[0], (particle *)memory[1]};
    const in_arrays arrays = {(double *)memory[2], (double *)memory[3], count};
    convert<<<count / THREADS + 1, THREADS>>>(structs, in_arrays{NULL, (double *)memory[2], count},
                                              count);
    in_store stored;
    bench_check(txs_store_upload(stores[0], all, size, NULL));
    bench_check(particle_const_list_view(stores[0], TXS_ON_GPU, &stored.now));
    bench_check(particle_list_view(stores[1], TXS_ON_GPU, &stored.next));

    const double ours = step_rate(stored, near);
    bench_report("dynamics-aos", ours, step_rate(structs, near), "G steps/s", "2^20 particles, %s",
                 order);
    bench_report("dynamics-separate", ours, step_rate(arrays, near), "G steps/s",
                 "2^20 particles, %s", order);
    bench_check(txs_store_verify(stores[1], structs.next, size, NULL, NULL));

    for (txs_store *s : stores) txs_store_destroy(s);
    for (void *m : memory) bench_cuda(cudaFree(m));
    bench_cuda(cudaFree(near.count));
}

void bench_dynamics(void) {
    if (!bench_wants("dynamics")) return;
    const size_t count = lj_particles(CELLS);
    particle *all = (particle *)bench_random_bytes(count * sizeof *all);
    uint32_t *words =
        (uint32_t *)bench_random_bytes(count * (1 + LJ_MAX_NEIGHBOURS) * sizeof *words);
    uint64_t *random = (uint64_t *)bench_random_bytes(count * sizeof *random);
    const lj_neighbours near = {count, lj_box(CELLS), words, words + count};

    /* A short free flight disorders the crystal about as much as melting does. */
    lj_lattice(all, CELLS);
    for (size_t i = 0; i < count; i++) lj_add(&all[i].pos, 0.1, all[i].vel);
    time_step(all, near, "in cell order");
    for (size_t i = 1; i < count; i++) {
        const particle p = all[i];
        all[i] = all[random[i] % (i + 1)];
        all[random[i] % (i + 1)] = p;
    }
    time_step(all, near, "shuffled");
    free(all);
    free(words);
    free(random);
}
