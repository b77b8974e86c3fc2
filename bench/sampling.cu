/* Trilinear sampling of three components, against the same by hand on linear memory. */
#include "bench/kernels.cuh"

#include "bench/exact_txs.h"
#include "bench/f16_txs.h"
#include "bench/f32_txs.h"
#include "bench/unorm16_txs.h"
#include "bench/whole_txs.h"

#include <cuda_fp16.h>
#include <initializer_list>

enum { POINTS = 1 << 21, SAMPLES = 16, CHECKED = 4096, SIZES = 2 };
enum pattern { RANDOM, CELL_ORDER, WALKS, PATTERNS };

/* ---- Samplers ---- */

struct alignas(8) half4 {
    __half2 xy, zw;
};

static __device__ flow widen(float4 cell) { return {{cell.x, cell.y, cell.z}}; }
/* NOLINTNEXTLINE(performance-unnecessary-value-param): the copy is one load of 8 bytes */
static __device__ flow widen(half4 cell) {
    return {{__low2float(cell.xy), __high2float(cell.xy), __low2float(cell.zw)}};
}

static __device__ flow mix(flow a, flow b, float t) {
    for (int k = 0; k < 3; k++) a.v[k] += t * (b.v[k] - a.v[k]);
    return a;
}

template <class Cell> struct by_hand {
    const Cell *__restrict__ cells;
    int side;
    __device__ flow row(const Cell *at, float t) const {
        return mix(widen(at[0]), widen(at[1]), t);
    }
    __device__ flow operator()(const float *p) const {
        int cell[3];
        float t[3];
        for (int k = 0; k < 3; k++) {
            const float clamped = fminf(fmaxf(p[k], 0), (float)(side - 1));
            cell[k] = min((int)clamped, side - 2);
            t[k] = clamped - (float)cell[k];
        }
        const Cell *near = cells + ((cell[2] * side + cell[1]) * side + cell[0]),
                   *far = near + side * side;
        return mix(mix(row(near, t[0]), row(near + side, t[0]), t[1]),
                   mix(row(far, t[0]), row(far + side, t[0]), t[1]), t[2]);
    }
};

#define SAMPLER(r, verb)                                                                           \
    struct r##_sampler {                                                                           \
        r##_cells_field3d field;                                                                   \
        static const txs_schema *schema() { return &r##_cells_schema; }                            \
        void take(const txs_store *store) {                                                        \
            r##_cells_const_grid3d grid;                                                           \
            bench_check(r##_cells_const_grid3d_view(store, TXS_ON_GPU, &grid));                    \
            field = r##_cells_field(grid, TXS_CLAMP, TXS_CLAMP, TXS_CLAMP);                        \
        }                                                                                          \
        __device__ flow operator()(const float *p) const {                                         \
            return r##_cells_##verb(field, p[0], p[1], p[2]);                                      \
        }                                                                                          \
    }
SAMPLER(exact, sample);
SAMPLER(whole, sample);
SAMPLER(f32, filter);
SAMPLER(f16, filter);
SAMPLER(unorm16, filter);

/* ---- Where the points are ---- */

static __device__ float uniform(uint32_t *state) {
    *state = *state * 747796405U + 2891336453U;
    return __uint_as_float(0x3F800000U | *state >> 9) - 1;
}

/* A thread takes SAMPLES points: anywhere, in cells that sweep the grid in order, or along a
 * streamline in steps of up to half a cell. */
template <pattern Pattern, class Sampler>
static __global__ void __launch_bounds__(THREADS, 4)
    sample_points(Sampler sample, unsigned side, float *sums) {
    const unsigned i = (unsigned)thread_index(), cells = side - 1;
    uint32_t state = (i ^ i >> 11) * 0x9E3779B1U;
    state ^= state >> 15;
    float cell[3] = {(float)(i % cells), (float)(i / cells % cells),
                     (float)(i / cells / cells % cells)};
    const float slices = (float)((POINTS / cells / cells + 1) % cells);
    float p[3], sum = 0;
    for (float &coordinate : p) coordinate = uniform(&state) * (float)cells;
    for (int n = 0; n < SAMPLES; n++) {
        for (int k = 0; k < 3 && Pattern != WALKS; k++)
            p[k] = Pattern == RANDOM ? uniform(&state) * (float)cells : cell[k] + uniform(&state);
        const flow value = sample(p);
        for (int k = 0; k < 3; k++) {
            sum += value.v[k];
            p[k] += value.v[k] - 1.5F;
        }
        cell[2] += cell[2] + slices < (float)cells ? slices : slices - (float)cells;
    }
    sums[i] = sum;
}

typedef struct rates {
    double of[SIZES][PATTERNS];
    float sums[SIZES][CHECKED]; /* of the first random points */
} rates;

static const unsigned sides[SIZES] = {96, 384}; /* within the cache, and far beyond it */

template <class Sampler>
static void time_patterns(Sampler sampler, int size, float *sums, rates *r) {
    const size_t amount = (size_t)POINTS * SAMPLES;
    r->of[size][WALKS] =
        plain_rate(amount, POINTS, sample_points<WALKS, Sampler>, sampler, sides[size], sums);
    r->of[size][CELL_ORDER] =
        plain_rate(amount, POINTS, sample_points<CELL_ORDER, Sampler>, sampler, sides[size], sums);
    r->of[size][RANDOM] =
        plain_rate(amount, POINTS, sample_points<RANDOM, Sampler>, sampler, sides[size], sums);
    bench_cuda(cudaMemcpy(r->sums[size], sums, CHECKED * sizeof *sums, cudaMemcpyDeviceToHost));
}

/* ---- The cases ---- */

static __global__ void pad(const flow *in, float4 *floats, half4 *halves) {
    const float *v = in[thread_index()].v;
    floats[thread_index()] = {v[0], v[1], v[2], 0};
    halves[thread_index()] = {__floats2half2_rn(v[0], v[1]), __floats2half2_rn(v[2], 0)};
}

template <class Sampler> static rates time_store(const flow *cells, float *sums) {
    rates r;
    for (int size = 0; size < SIZES; size++) {
        txs_store *store = filled_store(Sampler::schema(),
                                        txs_shape_3d(sides[size], sides[size], sides[size]), cells);
        Sampler sampler;
        sampler.take(store);
        time_patterns(sampler, size, sums, &r);
        bench_check(txs_store_wait(store, NULL));
        txs_store_destroy(store);
    }
    return r;
}

/* `each` names the rows of the six patterns, and `mean` that of their geometric mean. */
static void compare(const char *each, const char *mean, const char *cells, const rates &ours,
                    const rates &baseline, double tolerance) {
    static const char *const names[PATTERNS] = {"random", "cell order", "walks"};
    double products[2] = {1, 1};
    for (int size = 0; size < SIZES; size++) {
        for (int i = 0; i < CHECKED; i++)
            bench_require(fabs((double)ours.sums[size][i] - baseline.sums[size][i]) <=
                              3 * SAMPLES * tolerance,
                          "the samples differ");
        for (int p = 0; p < PATTERNS; p++) {
            bench_report(each, ours.of[size][p], baseline.of[size][p], "G samples/s",
                         "%s, %u^3, %s", cells, sides[size], names[p]);
            products[0] *= ours.of[size][p];
            products[1] *= baseline.of[size][p];
        }
    }
    if (mean)
        bench_report(mean, pow(products[0], 1.0 / 6), pow(products[1], 1.0 / 6), "G samples/s",
                     "%s, mean of six", cells);
}

void bench_sampling(void) {
    if (!bench_wants("sample") && !bench_wants("sample16") && !bench_wants("sample32")) return;
    const size_t count = (size_t)sides[1] * sides[1] * sides[1];
    flow *cells = (flow *)bench_device_random(count * sizeof *cells);
    float4 *floats = (float4 *)bench_device_random(count * sizeof *floats);
    half4 *halves = (half4 *)bench_device_random(count * sizeof *halves);
    float *sums = (float *)bench_device_random(POINTS * sizeof *sums);
    pad<<<count / THREADS, THREADS>>>(cells, floats, halves);
    rates on_floats, on_halves;
    for (int size = 0; size < SIZES; size++) {
        time_patterns(by_hand<float4>{floats, (int)sides[size]}, size, sums, &on_floats);
        time_patterns(by_hand<half4>{halves, (int)sides[size]}, size, sums, &on_halves);
    }

    const double exact = 1e-5, filtered = 1.0 / 256;
    compare("sample-each", "sample", "default plan", time_store<exact_sampler>(cells, sums),
            on_floats, exact);
    compare("sample-each", "sample-gather", "gather access", time_store<whole_sampler>(cells, sums),
            on_floats, exact);
    compare("sample32-each", "sample32", "float", time_store<f32_sampler>(cells, sums), on_floats,
            filtered);
    const rates f16 = time_store<f16_sampler>(cells, sums);
    compare("sample16", NULL, "f16", f16, on_floats, filtered);
    compare("sample16", NULL, "unorm16", time_store<unorm16_sampler>(cells, sums), on_floats,
            filtered);
    compare("sample16-vs-half", NULL, "f16", f16, on_halves, filtered);
    for (void *memory : {(void *)cells, (void *)floats, (void *)halves, (void *)sums})
        bench_cuda(cudaFree(memory));
}
