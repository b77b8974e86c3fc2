/* Particles traced through a vortex ring, which they know only from a grid, must keep to its
 * analytic orbits: once with exact interpolation, and once with the hardware's.
 *
 *     texelstore gen flow.h flow --filter vel --name flow -o flow_txs.h
 *     texelstore gen flow.h tracer --name tracer -o tracer_txs.h
 *     cc -O2 orbits.c -o orbits $(pkg-config --cflags --libs texelstore) -lm      # the host only
 *     nvcc -O2 -x cu orbits.c -o orbits $(pkg-config --cflags --libs texelstore)  # a GPU too
 *     ./orbits [host|gpu [PICTURE.ppm]] */
#include "example.h"
#include "flow_txs.h"
#include "picture.h"
#include "tracer_txs.h"
#include "vortex.h"

enum { WIDTH = 161, DEPTH = 73, TORI = 4, STRANDS = 8, TRACERS = TORI * STRANDS, STEPS = 1000 };
#define SPACING (1.0 / 32)
#define TIME_STEP (2 * PI / STEPS)

/* The origin, in cell coordinates. */
enum { MIDDLE = WIDTH / 2, MIDDLE_Z = DEPTH / 2 };

/* ---- The tracer ---- */

ANYWHERE flow flow_at(flow_field3d field, bool filtered, tracer p) {
    const double x = MIDDLE + p.x / SPACING, y = MIDDLE + p.y / SPACING;
    const double z = MIDDLE_Z + p.z / SPACING;
    return filtered ? flow_filter(field, x, y, z) : flow_sample(field, x, y, z);
}

ANYWHERE tracer carry(tracer p, flow by, double time) {
    const tracer moved = {p.x + time * by.vel.x, p.y + time * by.vel.y, p.z + time * by.vel.z};
    return moved;
}

/* One step of the classic Runge-Kutta method. Layer t of `paths` holds the tracers at step t. */
ANYWHERE void step(flow_field3d field, bool filtered, tracer_list paths, size_t t, size_t i) {
    const double dt = TIME_STEP;
    const tracer p = tracer_load(tracer_layer(paths, t), i);
    const flow k1 = flow_at(field, filtered, p);
    const flow k2 = flow_at(field, filtered, carry(p, k1, dt / 2));
    const flow k3 = flow_at(field, filtered, carry(p, k2, dt / 2));
    const flow k4 = flow_at(field, filtered, carry(p, k3, dt));
    const tracer next =
        carry(carry(carry(carry(p, k1, dt / 6), k2, dt / 3), k3, dt / 3), k4, dt / 6);
    tracer_store(tracer_layer(paths, t + 1), i, next);
}

#ifdef __CUDACC__
static __global__ void step_all(flow_field3d field, bool filtered, tracer_list paths, size_t t) {
    const size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < paths.count) step(field, filtered, paths, t, i);
}
#endif

static void run_step(flow_field3d field, bool filtered, txs_store *store, size_t t) {
    tracer_list paths;
    check(tracer_list_view(store, side_of(store), &paths));
#ifdef __CUDACC__
    if (side_of(store) == TXS_ON_GPU) {
        const txs_launch launch = txs_store_launch(store);
        step_all<<<launch.grid, launch.block>>>(field, filtered, paths, t);
        check_cuda(cudaGetLastError());
        return;
    }
#endif
    for (size_t i = 0; i < paths.count; i++) step(field, filtered, paths, t, i);
}

/* Fills in the rest of `paths` from its first row. */
static void trace(const txs_store *vortex, bool filtered, tracer paths[STEPS + 1][TRACERS]) {
    flow_const_grid3d grid;
    check(flow_const_grid3d_view(vortex, side_of(vortex), &grid));
    const flow_field3d field = flow_field(grid, TXS_CLAMP, TXS_CLAMP, TXS_CLAMP);

    txs_store *store = NULL;
    check(txs_store_create(&tracer_schema, txs_shape_layered(txs_shape_list(TRACERS), STEPS + 1),
                           txs_store_describe(vortex).device, &store));
    const txs_transfer first = only_layer(0);
    check(txs_store_upload(store, paths[0], sizeof paths[0], &first));
    for (size_t t = 0; t < STEPS; t++) run_step(field, filtered, store, t);
    check(txs_store_wait(vortex, NULL)); /* which reports a position that could not be sampled */
    check(txs_store_download(store, paths, (STEPS + 1) * sizeof paths[0], NULL));
    txs_store_destroy(store);
}

/* ---- The experiment ---- */

static txs_store *make_vortex(int device) {
    static flow cells[DEPTH][WIDTH][WIDTH];
    for (int z = 0; z < DEPTH; z++)
        for (int y = 0; y < WIDTH; y++)
            for (int x = 0; x < WIDTH; x++)
                cells[z][y][x] = vortex_flow((x - MIDDLE) * SPACING, (y - MIDDLE) * SPACING,
                                             (z - MIDDLE_Z) * SPACING);
    txs_store *store = NULL;
    check(txs_store_create(&flow_schema, txs_shape_3d(WIDTH, WIDTH, DEPTH), device, &store));
    check(txs_store_upload(store, cells, sizeof cells, NULL));
    return store;
}

/* A band of tracers on the inner rim of each torus. A rim of radius r reaches out to 1 / r. */
static tracer start(int i) {
    static const double rims[TORI] = {0.42, 0.54, 0.69, 0.87};
    const double r = rims[i / STRANDS], angle = 0.08 * (i % STRANDS);
    const tracer p = {r * cos(angle), r * sin(angle), 0};
    return p;
}

/* The distance from the true orbit may grow at `rate`. Runge-Kutta's own error and rounding are
 * thousands of times smaller. */
static void compare(const char *method, tracer paths[STEPS + 1][TRACERS], double rate) {
    double worst = 0;
    for (int t = 1; t <= STEPS; t++)
        for (int i = 0; i < TRACERS; i++) {
            const double time = t * TIME_STEP;
            const double error = vortex_distance(paths[t][i], vortex_orbit(start(i), time));
            require(error <= rate * time, "a tracer has left its orbit");
            worst = fmax(worst, error);
        }
    printf("%s: error %.1e of %.1e allowed\n", method, worst, rate * STEPS * TIME_STEP);
}

static void draw(tracer paths[STEPS + 1][TRACERS], const char *path) {
    static const unsigned char colours[TORI][3] = {
        {70, 150, 255}, {70, 235, 205}, {255, 215, 90}, {255, 105, 85}};
    static picture image;
    for (int t = 0; t < STEPS; t++)
        for (int i = 0; i < TRACERS; i++)
            picture_line(&image, paths[t][i], paths[t + 1][i], colours[i / STRANDS]);
    if (picture_write(&image, path)) return;
    perror(path);
    exit(EXIT_FAILURE);
}

int main(int argc, char **argv) {
    txs_store *vortex = make_vortex(choose_device(argc, argv));
    printf("%d tracers, %d steps on the %s\n", TRACERS, STEPS, side_name(side_of(vortex)));
    static tracer paths[STEPS + 1][TRACERS];
    for (int i = 0; i < TRACERS; i++) paths[0][i] = start(i);

    const double rate = vortex_interpolation_error(SPACING);
    trace(vortex, false, paths);
    compare("sampled", paths, rate);
    if (argc > 2) draw(paths, argv[2]);

    /* The hardware's weights have 8 bits. The host has no such hardware, and samples again. */
    trace(vortex, true, paths);
    compare("filtered", paths, rate + vortex_weight_error(SPACING, 1.0 / 256));

    txs_store_destroy(vortex);
    return EXIT_SUCCESS;
}
