/* Molecular dynamics: a Lennard-Jones crystal melts, and its energy must not change.
 *
 *     texelstore gen particle.h particle --name particle -o particle_txs.h
 *     cc -O2 md.c -o md $(pkg-config --cflags --libs texelstore) -lm      # the host only
 *     nvcc -O2 -x cu md.c -o md $(pkg-config --cflags --libs texelstore)  # a GPU too
 *     ./md [host|gpu] */
#include "lennard_jones.h"
#include "particle_txs.h"

#include <stdio.h>

enum { CELLS = LJ_MIN_CELLS, STEPS = 300 };
#define TOLERANCE 1e-4 /* of the energy */

/* A kernel must not load what it has stored, and every thread loads its neighbours. So the store
 * has two layers, and each step reads one and writes the other. */
LJ_ANYWHERE void step(particle_const_list now, particle_list next, lj_neighbours near, size_t i) {
    particle p = particle_load(now, i);
    vec3 force = {0, 0, 0};
    for (size_t k = 0; k < near.count[i]; k++)
        lj_add_force(&force, p.pos, particle_load_pos(now, near.index[k * near.particles + i]),
                     near.box);
    lj_advance(&p, force);
    particle_store(next, i, p);
}

static void require(bool holds, const char *otherwise) {
    if (holds) return;
    fprintf(stderr, "md: %s\n", otherwise);
    exit(EXIT_FAILURE);
}

static void check(txs_status status) { require(status == TXS_OK, txs_error_message()); }

#ifdef __CUDACC__
static __global__ void step_all(particle_const_list now, particle_list next, lj_neighbours near) {
    const size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < now.count) step(now, next, near, i);
}

static void check_cuda(cudaError_t error) { require(!error, cudaGetErrorString(error)); }
#endif

static void run_step(txs_store *store, txs_side side, lj_neighbours near, size_t layer) {
    particle_list list;
    check(particle_list_view(store, side, &list));
    const particle_const_list now = particle_const(particle_layer(list, layer));
    const particle_list next = particle_layer(list, 1 - layer);
#ifdef __CUDACC__
    if (side == TXS_ON_GPU) {
        const txs_launch launch = txs_store_launch(store);
        step_all<<<launch.grid, launch.block>>>(now, next, near);
        check_cuda(cudaGetLastError());
        return;
    }
#endif
    for (size_t i = 0; i < now.count; i++) step(now, next, near, i);
}

/* Memory that both the host and the step can reach. */
static void *allocate(size_t size, txs_side side) {
    void *memory = side == TXS_ON_HOST ? malloc(size) : NULL;
#ifdef __CUDACC__
    if (side == TXS_ON_GPU) check_cuda(cudaMallocManaged(&memory, size));
#endif
    require(memory != NULL, "out of memory");
    return memory;
}

static void release(void *memory, txs_side side) {
    if (side == TXS_ON_HOST) free(memory);
#ifdef __CUDACC__
    if (side == TXS_ON_GPU) check_cuda(cudaFree(memory));
#endif
}

static int choose_device(const char *word) {
    if (strcmp(word, "host") == 0) return TXS_DEVICE_HOST;
    require(!*word || strcmp(word, "gpu") == 0, "usage: md [host|gpu]");
#ifdef __CUDACC__
    return *word ? 0 : TXS_DEVICE_DEFAULT;
#else
    require(!*word, "build this program with nvcc to run it on a GPU");
    return TXS_DEVICE_HOST;
#endif
}

int main(int argc, char **argv) {
    const size_t count = lj_particles(CELLS), size = count * sizeof(particle);
    txs_store *store = NULL;
    check(txs_store_create(&particle_schema, txs_shape_layered(txs_shape_list(count), 2),
                           choose_device(argc > 1 ? argv[1] : ""), &store));
    const bool on_host = txs_store_describe(store).device == TXS_DEVICE_HOST;
    const txs_side side = on_host ? TXS_ON_HOST : TXS_ON_GPU;

    particle *all = (particle *)allocate(size, TXS_ON_HOST);
    uint32_t *words = (uint32_t *)allocate(count * (1 + LJ_MAX_NEIGHBOURS) * sizeof *words, side);
    const lj_neighbours near = {count, lj_box(CELLS), words, words + count};
    txs_transfer latest;
    memset(&latest, 0, sizeof latest);
    latest.part = txs_part_layer(0);
    lj_lattice(all, CELLS);
    check(txs_store_upload(store, all, size, &latest));

    double first = 0, drift = 0;
    for (size_t t = 0; t <= STEPS; t++) {
        if (t % LJ_STEPS_PER_LIST == 0) {
            latest.part = txs_part_layer(t % 2);
            check(txs_store_download(store, all, size, &latest));
            require(lj_find_neighbours(all, near), "no room for the neighbour list");
            const double energy = lj_energy(all, near);
            if (t == 0) first = energy;
            drift = fmax(drift, fabs(energy / first - 1));
            require(fabs(energy / first - 1) < TOLERANCE, "energy is not conserved");
        }
        if (t < STEPS) run_step(store, side, near, t % 2);
    }
    /* A run that went nowhere would conserve energy too. The first particle began at 0. */
    const double moved = sqrt(lj_square(all[0].pos));
    require(moved > 0, "nothing moved");
    printf("%zu particles, %d steps on the %s: energy %.6f a particle, conserved to %.1e\n", count,
           STEPS, on_host ? "host" : "GPU", first, drift);

    release(words, side);
    release(all, TXS_ON_HOST);
    txs_store_destroy(store);
    return EXIT_SUCCESS;
}
