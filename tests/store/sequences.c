/* Random sequences of all the calls on two stores of one record, checked after every step. */
#include <stdio.h>
#include <stdlib.h>

#include "codecs/numbers.h"
#include "tests/store/draws.h"
#include "tests/store/ledger.h"
#include "tests/store/seeds.h"
#include "tests/store/suite.h"

enum { BATCHES = 25, STEPS = 36, LONGEST = 40000, SEEDS_PER_SEQUENCE = 3 };

typedef struct sequence {
    made_schema record, plans[3]; /* one for each store, and one for a clone */
    twin twins[2];
    twin *t, *other; /* of this step */
    draw draws[2];
    size_t room;  /* the most records in a store */
    bool encoded; /* whether plans may have encodings */
    rng random;
} sequence;

/* ---- New stores ---- */

static const txs_schema *draw_plan(sequence *s) {
    made_schema *made = s->plans;
    while (&made->schema == s->twins[0].schema || &made->schema == s->twins[1].schema) made++;
    schema_random_plan(made, &s->record.schema, &s->random);
    if (s->encoded && !rng_one_in(&s->random, 3)) schema_encode_some(made, &s->random);
    return &made->schema;
}

static twin draw_twin(sequence *s, const twin *like) {
    twin t = {.pool = like->pool, .random = {rng_next(&s->random)}};
    t.schema = rng_one_in(&s->random, 2) ? like->schema : draw_plan(s);
    t.device = rng_one_in(&s->random, 6) ? TXS_DEVICE_HOST : runner_device();
    return t;
}

static size_t draw_count(sequence *s, size_t layers) {
    const size_t most = txs_max(s->room / layers, 1);
    if (rng_one_in(&s->random, 15)) return 0;
    return draw_extent(&s->random, rng_one_in(&s->random, 5) ? txs_min(most, 70) : most);
}

static void open_and_load(sequence *s, twin *t) {
    const size_t layers = rng_one_in(&s->random, 2) ? 1 : rng_between(&s->random, 2, 5);
    t->shape = txs_shape_layered(txs_shape_list(draw_count(s, layers)), layers);
    if (rng_one_in(&s->random, 3)) {
        do t->shape = txs_shape_layered(draw_shape(&s->random, t->schema->size), layers);
        while (layer_records(t->shape) * layers > s->room);
    }
    twin_open(t);
    twin_upload(t, &(trip){0});
}

/* ---- Steps ---- */

static const trip *any_turn(sequence *s) { return draw_whole(s->t, s->t->shape, s->draws); }

static void upload(sequence *s) { twin_upload(s->t, draw_trip(s->t, WITHOUT_REPEATS, s->draws)); }
static void download(sequence *s) { twin_download(s->t, draw_trip(s->t, WITH_REPEATS, s->draws)); }
static void fill(sequence *s) { twin_fill(s->t, draw_trip(s->t, WITH_REPEATS, s->draws)); }
static void validate(sequence *s) { twin_validate(s->t, draw_digest(s->t, s->draws)); }
static void shrink(sequence *s) { twin_shrink(s->t, any_turn(s)); }
static void evict(sequence *s) { twin_evict(s->t, any_turn(s)); }
static void restore(sequence *s) { twin_restore(s->t, any_turn(s)); }

static void reserve(sequence *s) {
    twin_reserve(s->t, 2 * draw_count(s, s->t->shape.layers), any_turn(s));
}

static void resize(sequence *s) {
    const size_t before = s->t->shape.width;
    const size_t near = txs_max(before + rng_between(&s->random, 0, 66), 33) - 33;
    const size_t count = rng_one_in(&s->random, 2) ? near : draw_count(s, s->t->shape.layers);
    twin_resize(s->t, count, any_turn(s));
    /* Zeros would hide the mistakes of later steps. */
    if (count <= 2 * before) return;
    twin_check(s->t);
    twin_upload(s->t, &(trip){0});
}

static void append(sequence *s) {
    const size_t wanted = draw_count(s, s->t->shape.layers), before = s->t->shape.width;
    const size_t count = wanted > before ? wanted - before : wanted % 70;
    twin_append(s->t, count, draw_tail(s->t, count, s->draws));
}

static void reorder(sequence *s) {
    const order_kind kind = (order_kind)rng_between(&s->random, 0, ORDER_KINDS - 1);
    twin_reorder(s->t, draw_reorder(s->t, kind, s->draws));
}

static void remove_some(sequence *s) {
    const size_t kind = rng_one_in(&s->random, 2) ? rng_between(&s->random, MASK_RUN, MASK_SHARE)
                                                  : rng_between(&s->random, 0, MASK_KINDS - 1);
    unsigned char *mask = draw_mask(&s->random, (mask_kind)kind, s->t->shape.width);
    twin_remove(s->t, mask, any_turn(s));
    free(mask);
}

static void rotate(sequence *s) {
    const ptrdiff_t steps[] = {1, 1, -1, 2, 0, -7, 11, PTRDIFF_MAX, PTRDIFF_MIN};
    twin_rotate(s->t, RNG_PICK(&s->random, steps), any_turn(s));
}

static void swap(sequence *s) {
    twin_swap(s->t, s->other, any_turn(s));
    twin_check(s->other);
}

static void copy_from(sequence *s, const twin *from) {
    draw_copy(s->t, from, &s->draws[0], &s->draws[1]);
    twin_copy(s->t, from, &s->draws[0].how, &s->draws[1].how);
}

static void copy_within(sequence *s) { copy_from(s, s->t); }
static void copy_across(sequence *s) { copy_from(s, s->other); }

static void clone_other(sequence *s) {
    twin made = draw_twin(s, s->other);
    twin_clone(&made, s->other, any_turn(s));
    twin_close(s->t);
    *s->t = made;
}

static void renew(sequence *s) {
    const twin made = draw_twin(s, s->other);
    twin_close(s->t);
    *s->t = made;
    open_and_load(s, s->t);
}

typedef struct step {
    const char *name;
    void (*take)(sequence *s);
    size_t weight;
    bool lists_only;
} step;

static const step steps[] = {{"upload", upload, 4, false},
                             {"download", download, 3, false},
                             {"fill", fill, 2, false},
                             {"validate", validate, 3, false},
                             {"rotate", rotate, 4, false},
                             {"swap", swap, 1, false},
                             {"self-copy", copy_within, 4, false},
                             {"copy", copy_across, 5, false},
                             {"clone", clone_other, 2, false},
                             {"renew", renew, 1, false},
                             {"evict", evict, 1, false},
                             {"restore", restore, 3, false},
                             {"reserve", reserve, 2, true},
                             {"resize", resize, 3, true},
                             {"append", append, 6, true},
                             {"shrink", shrink, 2, true},
                             {"reorder", reorder, 5, true},
                             {"remove", remove_some, 4, true}};

static bool applies(const step *kind, const twin *t) {
    return !kind->lists_only || t->shape.rank == 1;
}

static const step *draw_step(sequence *s) {
    for (;;) {
        const step *kind = &RNG_PICK(&s->random, steps);
        if (rng_between(&s->random, 1, 6) <= kind->weight && applies(kind, s->t)) return kind;
    }
}

/* ---- Sequences ---- */

static bool is_well(const sequence *s) { return !*s->twins[0].failure && !*s->twins[1].failure; }

static void turn_to(sequence *s, size_t which) {
    s->t = &s->twins[which];
    s->other = &s->twins[!which];
}

static bool finish(sequence *s, seeded_case *c, int number, const char *history) {
    snprintf(c->failure, sizeof c->failure, "step %d, the last of%s: %s", number, history,
             s->twins[!*s->twins[0].failure].failure);
    const bool passed = is_well(s);
    for (int i = 0; i < 2; i++) {
        twin_close(&s->twins[i]);
        draw_release(&s->draws[i]);
    }
    free(s);
    return passed;
}

static bool random_sequence(seeded_case *c) {
    sequence *s = memory_zeroed(sizeof *s);
    rng *r = &s->random;
    r->state = c->seed;
    s->encoded = rng_one_in(r, 3);
    const twin first = {.pool = c->pool,
                        .schema =
                            (s->encoded ? schema_random_encoded : schema_random)(&s->record, r)};
    /* The model is slow to encode, so those stores have fewer records. */
    const size_t bytes = (rng_one_in(r, 4) ? 1024U << 10 : 96U << 10) / (s->encoded ? 4 : 1);
    s->room = txs_min(txs_max(bytes / first.schema->size, 40), LONGEST);
    for (int i = 0; i < 2; i++) {
        s->twins[i] = draw_twin(s, &first);
        open_and_load(s, &s->twins[i]);
    }
    char history[STEPS * 16] = "";
    int number = 0;
    for (size_t length = 0; number < STEPS && is_well(s); number++) {
        const size_t which = rng_one_in(r, 4);
        turn_to(s, which);
        const step *kind = draw_step(s);
        length += (size_t)snprintf(history + length, sizeof history - length, " %s(%c)", kind->name,
                                   "ab"[which]);
        kind->take(s);
        twin_check(s->t);
    }
    for (int i = 0; i < 2 && is_well(s); i++) twin_check(&s->twins[i]);
    return finish(s, c, number, history);
}

static uint64_t sequence_count(void) { return txs_divide_up(seeds_count(), SEEDS_PER_SEQUENCE); }

START_TEST(random_sequences_match_the_model) {
    seeds_run(random_sequence, sequence_count(), _i, BATCHES);
}
END_TEST

START_TEST(threads_run_sequences_on_their_own_stores) {
    seeds_run_at_once(random_sequence, txs_round_up(sequence_count() / 8 + 1, MOST_THREADS),
                      MOST_THREADS);
}
END_TEST

/* The seed picks the shape, the access and the step. */
static bool rotation_then_step(seeded_case *c) {
    static const txs_shape shapes[] = {{1, 1500, 1, 1, 3}, {2, 37, 21, 1, 4}, {3, 13, 9, 7, 3}};
    const step *kind = &steps[c->seed % LENGTH(steps)];
    const uint64_t variant = c->seed / LENGTH(steps);
    sequence *s = memory_zeroed(sizeof *s);
    s->random.state = c->seed;
    s->room = 5000;
    schema_parse(&s->record, "d3 f s")->access = variant % 2 ? TXS_GATHER : TXS_SWEEP;
    for (size_t i = 0; i < 2; i++) {
        turn_to(s, i);
        *s->t = (twin){.schema = &s->record.schema,
                       .shape = shapes[variant / 2 % LENGTH(shapes)],
                       .device = runner_device(),
                       .pool = c->pool,
                       .random = {rng_next(&s->random)}};
        twin_open(s->t);
        twin_upload(s->t, &(trip){0});
        twin_rotate(s->t, i ? 1 : -1, &(trip){0});
    }
    int number = 0;
    for (; number < 4 && is_well(s) && applies(kind, s->t); number++) {
        if (kind->take == restore) evict(s);
        kind->take(s);
        twin_check(s->t);
        twin_rotate(s->t, 1, &(trip){0});
        twin_check(s->t);
    }
    char history[64];
    snprintf(history, sizeof history, " rotate and %s in turn", kind->name);
    return finish(s, c, number, history);
}

START_TEST(every_call_may_follow_a_rotation) {
    seeds_run(rotation_then_step, 6 * LENGTH(steps), _i, LENGTH(steps));
}
END_TEST

static void soil_arrays(void) { ledger_soils_arrays = true; }
static void spare_arrays(void) { ledger_soils_arrays = false; }

void add_sequence_tests(Suite *suite) {
    TCase *tests = suite_case(suite, "rotations", false);
    tcase_set_tags(tests, "long");
    tcase_add_loop_test(tests, every_call_may_follow_a_rotation, 0, LENGTH(steps));
    tests = suite_case(suite, "sequences", false);
    tcase_set_tags(tests, "races");
    tcase_add_unchecked_fixture(tests, soil_arrays, spare_arrays);
    tcase_add_loop_test(tests, random_sequences_match_the_model, 0, BATCHES);
    tests = suite_case(suite, "threaded sequences", false);
    tcase_set_tags(tests, "races long");
    tcase_add_test(tests, threads_run_sequences_on_their_own_stores);
}
