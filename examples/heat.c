/* Heat flow: a block, warmed in places and cooled in others, must follow the heat equation. It is
 * periodic in x, insulated in y, and held at zero just beyond its ends in z.
 *
 *     texelstore gen cell.h cell --name cell -o cell_txs.h
 *     cc -O2 heat.c -o heat $(pkg-config --cflags --libs texelstore) -lm      # the host only
 *     nvcc -O2 -x cu heat.c -o heat $(pkg-config --cflags --libs texelstore)  # a GPU too
 *     ./heat [host|gpu] */
#include "cell_txs.h"
#include "example.h"

#include <inttypes.h>
#include <math.h>

enum { WIDTH = 60, HEIGHT = 36, DEPTH = 30, STEPS = 300 };
enum { TILE_X = 32, TILE_Y = 4, TILE_Z = 4, TILE_CELLS = TILE_X * TILE_Y * TILE_Z };

/* In cells and steps. A product with a power of two is exact, so fusing it with a sum changes
 * nothing: the host and a GPU reach the same bits, and print the same digest. */
#define DIFFUSIVITY 0.125

/* ---- The solver ---- */

#ifdef __CUDA_ARCH__
#define SHARED __shared__
#else
#define SHARED
#endif

/* Advances the tile whose corner is at (x0, y0, z0). The caller is one of `threads` that share the
 * work: a block of a kernel, or the host alone. */
ANYWHERE void step(cell_field3d now, cell_grid3d next, int x0, int y0, int z0, int thread,
                   int threads) {
    SHARED double t[TILE_Z + 2][TILE_Y + 2][TILE_X + 2];
    cell_stage_temperature(now, t, x0 - 1, y0 - 1, z0 - 1);

    for (int n = thread; n < TILE_CELLS; n += threads) {
        const int i = 1 + n % TILE_X, j = 1 + n / TILE_X % TILE_Y, k = 1 + n / TILE_X / TILE_Y;
        const int x = x0 + i - 1, y = y0 + j - 1, z = z0 + k - 1;
        if (x >= WIDTH || y >= HEIGHT || z >= DEPTH) continue;
        const double laplacian = (t[k][j][i - 1] + t[k][j][i + 1] - 2 * t[k][j][i]) +
                                 (t[k][j - 1][i] + t[k][j + 1][i] - 2 * t[k][j][i]) +
                                 (t[k - 1][j][i] + t[k + 1][j][i] - 2 * t[k][j][i]);
        const float source = cell_load_source(now, x, y, z);
        const cell after = {t[k][j][i] + DIFFUSIVITY * laplacian + source, source};
        cell_store(next, x, y, z, after);
    }
}

#ifdef __CUDACC__
static __global__ void step_all(cell_field3d now, cell_grid3d next) {
    step(now, next, blockIdx.x * TILE_X, blockIdx.y * TILE_Y, blockIdx.z * TILE_Z, threadIdx.x,
         TILE_CELLS);
}
#endif

/* A kernel must not load what it has stored, so each step reads one layer and writes the other. */
static void run_step(txs_store *store, size_t layer) {
    cell_grid3d grid;
    check(cell_grid3d_view(store, side_of(store), &grid));
    const cell_field3d now =
        cell_field(cell_layer(grid, layer), TXS_PERIODIC, TXS_MIRROR, TXS_ZERO);
    const cell_grid3d next = cell_layer(grid, 1 - layer);
#ifdef __CUDACC__
    if (side_of(store) == TXS_ON_GPU) {
        const dim3 tiles(1 + (WIDTH - 1) / TILE_X, 1 + (HEIGHT - 1) / TILE_Y,
                         1 + (DEPTH - 1) / TILE_Z);
        step_all<<<tiles, TILE_CELLS>>>(now, next);
        check_cuda(cudaGetLastError());
        return;
    }
#endif
    for (int z = 0; z < DEPTH; z += TILE_Z)
        for (int y = 0; y < HEIGHT; y += TILE_Y)
            for (int x = 0; x < WIDTH; x += TILE_X) step(now, next, x, y, z, 0, 1);
}

/* ---- The analytic solution ---- */

/* The source is a wave that meets all three boundaries, so the temperature takes its shape. */
static const double kx = 2 * PI / WIDTH, ky = PI / HEIGHT, kz = PI / (DEPTH + 1);

static double wave(int n) {
    const int x = n % WIDTH, y = n / WIDTH % HEIGHT, z = n / WIDTH / HEIGHT;
    return sin(kx * x) * cos(ky * (y + 0.5)) * sin(kz * (z + 1));
}

static double amplitude(double time) {
    const double decay = DIFFUSIVITY * (kx * kx + ky * ky + kz * kz);
    return (1 - exp(-decay * time)) / decay;
}

/* Euler's steps miss by half of the change in the rate of warming, which falls from 1. Each
 * Laplacian misses by a twelfth of the fourth derivatives. Diffusion enlarges neither. */
static double error_bound(double time) {
    return 0.5 + time * DIFFUSIVITY * amplitude(time) * (pow(kx, 4) + pow(ky, 4) + pow(kz, 4)) / 12;
}

int main(int argc, char **argv) {
    enum { CELLS = WIDTH * HEIGHT * DEPTH };
    static cell cells[CELLS];
    for (int n = 0; n < CELLS; n++) cells[n].source = (float)wave(n);

    txs_store *store = NULL;
    check(txs_store_create(&cell_schema, txs_shape_layered(txs_shape_3d(WIDTH, HEIGHT, DEPTH), 2),
                           choose_device(argc, argv), &store));
    const txs_transfer first = only_layer(0), last = only_layer(STEPS % 2);
    check(txs_store_upload(store, cells, sizeof cells, &first));
    for (size_t t = 0; t < STEPS; t++) run_step(store, t % 2);

    uint64_t digest;
    check(txs_store_digest(store, &last, &digest));
    check(txs_store_download(store, cells, sizeof cells, &last));

    const double peak = amplitude(STEPS), bound = error_bound(STEPS);
    double worst = 0;
    for (int n = 0; n < CELLS; n++) {
        const double error = fabs(cells[n].temperature - peak * wave(n));
        require(error <= bound, "a temperature is not the heat equation's");
        worst = fmax(worst, error);
    }
    printf("%d cells, %d steps on the %s: peak %.1f, error %.2f of %.2f allowed\n", CELLS, STEPS,
           side_name(side_of(store)), peak, worst, bound);
    printf("digest %016" PRIx64 "\n", digest);

    txs_store_destroy(store);
    return EXIT_SUCCESS;
}
