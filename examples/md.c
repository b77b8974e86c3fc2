/* Molecular dynamics: a Lennard-Jones crystal melts, and its energy must not change.
 *
 *     texelstore gen particle.h particle --name particle -o particle_txs.h
 *     cc -O2 md.c -o md $(pkg-config --cflags --libs texelstore) -lm      # the host only
 *     nvcc -O2 -x cu md.c -o md $(pkg-config --cflags --libs texelstore)  # a GPU too
 *     ./md [host|gpu] */
#include "example.h"
#include "lennard_jones.h"
#include "particle_txs.h"

enum { CELLS = LJ_MIN_CELLS, STEPS = 300 };
#define TOLERANCE 1e-4 /* of the energy */

/* A kernel must not load what it has stored, and every thread loads its neighbours. So the store
 * has two layers, and each step reads one and writes the other. */
ANYWHERE void step(particle_const_list now, particle_list next, lj_neighbours near, size_t i) {
    particle p = particle_load(now, i);
    vec3 force = {0, 0, 0};
    for (size_t k = 0; k < near.count[i]; k++)
        lj_add_force(&force, p.pos, particle_load_pos(now, near.index[k * near.particles + i]),
                     near.box);
    lj_advance(&p, force);
    particle_store(next, i, p);
}

#ifdef __CUDACC__
static __global__ void step_all(particle_const_list now, particle_list next, lj_neighbours near) {
    const size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < now.count) step(now, next, near, i);
}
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

int main(int argc, char **argv) {
    const size_t count = lj_particles(CELLS), size = count * sizeof(particle);
    txs_store *store = NULL;
    check(txs_store_create(&particle_schema, txs_shape_layered(txs_shape_list(count), 2),
                           choose_device(argc, argv), &store));
    const txs_side side = side_of(store);

    particle *all = (particle *)allocate(size, TXS_ON_HOST);
    uint32_t *words = (uint32_t *)allocate(count * (1 + LJ_MAX_NEIGHBOURS) * sizeof *words, side);
    const lj_neighbours near = {count, lj_box(CELLS), words, words + count};
    txs_transfer latest = only_layer(0);
    lj_lattice(all, CELLS);
    check(txs_store_upload(store, all, size, &latest));

    double first = 0, drift = 0;
    for (size_t t = 0; t <= STEPS; t++) {
        if (t % LJ_STEPS_PER_LIST == 0) {
            latest = only_layer(t % 2);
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
           STEPS, side_name(side), first, drift);

    release(words, side);
    release(all, TXS_ON_HOST);
    txs_store_destroy(store);
    return EXIT_SUCCESS;
}
