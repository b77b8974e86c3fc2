/* Loads, samples, blends and filters of random fields agree with the reference. */
#include "tests/codec/reference.h"

#include "tests/codec/exact_txs.h"
#include "tests/codec/packed_txs.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

/* A thread's question, and its answers through the record's accessor and through the members'. */
typedef struct probe {
    double at[3], layer;
    int64_t index[3];
    bool in_floats;
    flow whole, parts;
} probe;

enum { LOAD, SAMPLE, BLEND, FILTER, VERBS };
enum { PROBES = 200 };

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names */
#define ASK_FILTERABLE(verb, ...)                                                                  \
    p->parts.vel = verb##_vel(view, __VA_ARGS__);                                                  \
    p->parts.dye[0] = verb##_dye(view, __VA_ARGS__).v[0];                                          \
    p->parts.dye[1] = verb##_dye_at(view, __VA_ARGS__, 1)

#define ASK_ALL(verb, ...)                                                                         \
    ASK_FILTERABLE(verb, __VA_ARGS__);                                                             \
    p->whole = verb(view, __VA_ARGS__);                                                            \
    p->parts.pressure = verb##_pressure(view, __VA_ARGS__);                                        \
    TXS_NO_UNROLL for (int64_t k = at.x; k < at.x + 3; k++) p->parts.heat[k % 3] =                 \
        verb##_heat_at(view, __VA_ARGS__, k % 3)

#define ASK_exact ASK_FILTERABLE
#define ASK_packed ASK_ALL

#define ASK_AT(ask, verb, rank)                                                                    \
    if (p->in_floats) {                                                                            \
        ask(verb, AXES_##rank(float, p->at));                                                      \
    } else {                                                                                       \
        ask(verb, AXES_##rank(double, p->at));                                                     \
    }

/* Each thread turns to its own layer, and takes the elements in its own order. */
#define DEFINE_ASK(r, shape, kind, rank)                                                           \
    STEP(r##_in_##kind, r##_##kind, probe) {                                                       \
        probe *p = &data[at.i];                                                                    \
        view = r##_layer(view, (size_t)p->layer);                                                  \
        if (mode == LOAD) {                                                                        \
            ASK_ALL(r##_load, AXES_##rank(int64_t, p->index));                                     \
        } else if (mode == SAMPLE) {                                                               \
            ASK_AT(ASK_ALL, r##_sample, rank)                                                      \
        } else if (mode == FILTER) {                                                               \
            ASK_AT(ASK_##r, r##_filter, rank)                                                      \
        } else if (p->in_floats) {                                                                 \
            p->whole = r##_blend(view, (float)p->layer, AXES_##rank(float, p->at));                \
        } else {                                                                                   \
            p->whole = r##_blend(view, p->layer, AXES_##rank(double, p->at));                      \
        }                                                                                          \
    }                                                                                              \
    static void ask_##r##_##rank(const txs_store *threads, const reference *f, probe *probes,      \
                                 int verb) {                                                       \
        TAKE(r##_const_##shape, view, f->store);                                                   \
        r##_in_##kind(threads, r##_field(view, BOUNDARIES_##rank(f)), probes, verb);               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

EACH_RANK(DEFINE_ASK, exact)
EACH_RANK(DEFINE_ASK, packed)

/* `steps` is the step of each scalar's 16-bit code, for values up to 2; or -1 if not filtered. */
static const struct codec {
    const char *name;
    const txs_schema *schema;
    void (*ask[3])(const txs_store *threads, const reference *f, probe *probes, int verb);
    double steps[SCALARS];
} codecs[] = {{"exact",
               &exact_schema,
               {ask_exact_1, ask_exact_2, ask_exact_3},
               {0, 0, 0, -1, 0, 0, -1, -1, -1}},
              {"packed",
               &packed_schema,
               {ask_packed_1, ask_packed_2, ask_packed_3},
               {1. / 1024, 1. / 1024, 1. / 1024, 8. / 65535, 4. / 65535, 5. / 65535, 0, 1. / 1024,
                6. / 65535}}};

/* ---- Questions ---- */

static double random_coordinate(rng *r, size_t extent) {
    const double n = (double)extent, unit = ldexp((double)(rng_next(r) >> 11), -53);
    const double spans[] = {6 * n, 1e6, 1e12, 8e18};
    switch (rng_between(r, 0, 9)) {
    case 0: return 4 * unit - 2;
    case 1: return n + 4 * unit - 3;
    case 2: return floor((n + 2) * unit) - 1;
    case 3: return (unit - 0.5) * RNG_PICK(r, spans);
    case 4: return rng_one_in(r, 2) ? n - 1 : -1e-30 * unit;
    default: return (n - 1) * unit;
    }
}

static void pose(probe *p, const reference *field, int verb, rng *r) {
    const size_t last = field->shape.layers - 1;
    memset(p, 0, sizeof *p);
    p->in_floats = rng_one_in(r, 2);
    p->layer =
        verb == BLEND ? (double)rng_between(r, 0, 10 * last) / 10 : (double)rng_between(r, 0, last);
    if (p->in_floats) p->layer = (float)p->layer;
    for (int axis = 0; axis < field->shape.rank; axis++) {
        const double x = random_coordinate(r, reference_extent(field, axis));
        p->at[axis] = p->in_floats ? (float)x : x;
        p->index[axis] = (int64_t)floor(x);
        if (rng_one_in(r, 30)) p->index[axis] = rng_one_in(r, 2) ? INT64_MIN : INT64_MAX;
    }
}

/* ---- Answers ---- */

static double tolerance(const struct codec *codec, int rank, int verb, int scalar, estimate e) {
    const bool is_double = scalar == PRESSURE || scalar >= HEAT;
    const double size = fmax(fabs(e.least), fabs(e.most));
    if (verb == LOAD) return 0;
    if (verb != FILTER || rank == 1 || !runner_on_gpu())
        return 8 * size * (is_double ? DBL_EPSILON : FLT_EPSILON);
    return (e.most - e.least) * rank / 256 + codec->steps[scalar] + 8 * size * FLT_EPSILON;
}

/* For each verb and scalar, how many answers were wrong, and the worst of them. */
typedef struct verdict {
    unsigned wrong;
    double excess;
    char worst[360];
} verdict;

static void judge(verdict *v, const struct codec *codec, const reference *field, const probe *p,
                  int verb, int scalar) {
    static const char *const verbs[] = {"load", "sample", "blend", "filter"};
    const flow cell = reference_load(field, (size_t)p->layer, p->index);
    estimate e = {scalar_of(&cell, scalar), 0, 0};
    if (verb != LOAD) e = reference_sample(field, p->layer, p->at, scalar);
    const double allowed = tolerance(codec, field->shape.rank, verb, scalar, e);
    const double whole = scalar_of(&p->whole, scalar), part = scalar_of(&p->parts, scalar);
    const bool has_whole = verb != FILTER || codec->steps[PRESSURE] >= 0, has_part = verb != BLEND;
    const double errors[] = {has_whole ? fabs(whole - e.value) : 0,
                             has_part ? fabs(part - e.value) : 0};
    if (errors[0] <= allowed && errors[1] <= allowed && p->whole.id == (verb == LOAD ? cell.id : 0))
        return;
    const double excess = fmax(errors[0], errors[1]) / allowed;
    if (v->wrong++ && excess <= v->excess) return;
    v->excess = excess;
    (void)snprintf(v->worst, sizeof v->worst,
                   "%s_%s, scalar %d (%s), layer %g, %s (%.17g, %.17g, %.17g): record %.12g, "
                   "member %.12g, id %d; expected %.12g +- %.3g among %.6g to %.6g",
                   codec->name, verbs[verb], scalar, reference_text(field), p->layer,
                   p->in_floats ? "floats" : "doubles", p->at[0], p->at[1], p->at[2], whole, part,
                   (int)p->whole.id, e.value, allowed, e.least, e.most);
}

/* Asks with `mixes` sets of boundaries: all of them, or each boundary on every axis at once. */
static void check_field(const struct codec *codec, txs_shape shape, unsigned mixes, uint64_t seed) {
    rng r = {seed};
    reference field = reference_new(codec->schema, shape, &r);
    const txs_store *threads = store_new(&exact_schema, txs_shape_list(PROBES), NULL);
    SHARED(probe, probes, PROBES);
    SHARED(verdict, verdicts, (size_t)VERBS * SCALARS);
    for (unsigned round = 0; round < mixes * VERBS; round++) {
        const int verb = (int)(round % VERBS);
        reference_bound(&field, round / VERBS * (mixes == 4 ? 1 + 4 + 16 : 1));
        for (size_t i = 0; i < PROBES; i++) pose(&probes[i], &field, verb, &r);
        codec->ask[shape.rank - 1](threads, &field, probes, verb);
        ASSERT_OK(txs_store_wait(field.store, NULL));
        for (int scalar = 0; scalar < SCALARS; scalar++)
            for (size_t i = 0; i < PROBES && (verb != FILTER || codec->steps[scalar] >= 0); i++)
                judge(&verdicts[verb * SCALARS + scalar], codec, &field, &probes[i], verb, scalar);
    }
    unsigned wrong = 0;
    for (const verdict *v = verdicts; v < verdicts + (size_t)VERBS * SCALARS; v++) {
        if (v->wrong)
            fprintf(stderr, "%u of %u wrong; the worst, %.3g of its bound: %s\n", v->wrong,
                    mixes * PROBES, v->excess, v->worst);
        wrong += v->wrong;
    }
    ck_assert_msg(!wrong, "%u wrong answers, of which the worst are printed above", wrong);
}

static const txs_shape small_shapes[] = {{1, 1, 1, 1, 1}, {1, 37, 1, 1, 3}, {1, 5000, 1, 1, 1},
                                         {2, 1, 1, 1, 1}, {2, 9, 6, 1, 1},  {2, 2, 7, 1, 3},
                                         {3, 1, 2, 1, 1}, {3, 7, 5, 3, 3}};

START_TEST(every_mix_of_boundaries) {
    const txs_shape shape = small_shapes[_i / 2];
    check_field(&codecs[_i % 2], shape, 1U << 2 * shape.rank, (uint64_t)_i);
}
END_TEST

/* A GPU's limits, and the last extent that the hardware filters. */
static const txs_shape long_shapes[] = {{2, 131072, 2, 1, 1}, {2, 2, 65536, 1, 1},
                                        {2, 32768, 2, 1, 2},  {3, 16384, 2, 2, 1},
                                        {3, 2, 16384, 2, 1},  {3, 2, 2, 16384, 1}};

START_TEST(the_longest_axes) { check_field(&codecs[_i % 2], long_shapes[_i / 2], 4, (uint64_t)_i); }
END_TEST

void add_sampling_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_mix_of_boundaries, 0,
                        2 * sizeof small_shapes / sizeof *small_shapes);
    tcase_add_loop_test(tests, the_longest_axes, 0, 2 * sizeof long_shapes / sizeof *long_shapes);
}
