#include "src/tool/encoded.h"

#include "codecs/error.h"
#include "codecs/formats.h"
#include "src/store.h"

#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

static double larger(double a, double b) { return a > b ? a : b; }
static double smaller(double a, double b) { return a < b ? a : b; }

/* ---- Listing ---- */

static bool same_codes(const txs_encoding *a, const txs_encoding *b) {
    return txs_encodings_agree(a, b) && a->saturate == b->saturate;
}

/* Returns whether the field has stored floats, and they all have one encoding. */
static bool summarise(const txs_plan *plan, const txs_field *field, txs_encoded_member *member) {
    *member = (txs_encoded_member){.field = field};
    for (const txs_field *inner = field; inner < plan->fields.items + field->end; inner++) {
        txs_format format = TXS_F64;
        if (!txs_field_format(inner, &format) || !plan->mask[inner->offset]) continue;
        const txs_encoding *e = plan->encoded[inner->offset];
        if (!e || (member->encoding && !same_codes(e, member->encoding))) return false;
        if (!member->encoding) member->encoding = e;
        const txs_accuracy accuracy = txs_encoding_accuracy(e);
        if (accuracy.absolute >= member->accuracy.absolute) member->accuracy = accuracy;
    }
    return member->encoding != NULL;
}

static void list_within(txs_encoded *encoded, size_t first, size_t end, const char *outer_path) {
    const txs_field *fields = encoded->plan->fields.items;
    for (size_t i = first; i < end; i = fields[i].end) {
        /* A base or an anonymous struct has no path of its own; an array typedef needs none. */
        const bool listable = fields[i].end == i + 1 || strcmp(fields[i].path, outer_path) != 0 ||
                              (!*outer_path && *fields[i + 1].path == '[');
        if (listable && summarise(encoded->plan, &fields[i], &encoded->members[encoded->count]))
            encoded->count++;
        else
            list_within(encoded, i + 1, fields[i].end, fields[i].path);
    }
}

txs_status txs_encoded_list(const txs_plan *plan, txs_encoded *encoded) {
    *encoded = (txs_encoded){plan, calloc(plan->fields.count, sizeof *encoded->members), 0};
    if (!encoded->members) return TXS_NO_MEMORY("a list of members");
    list_within(encoded, 0, plan->fields.count, "");
    return TXS_OK;
}

/* ---- Values ---- */

/* SplitMix64's output at a position in its sequence. */
static uint64_t random_word(uint64_t position) {
    uint64_t word = (position + 1) * 0x9E3779B97F4A7C15;
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9;
    word = (word ^ word >> 27) * 0x94D049BB133111EB;
    return word ^ word >> 31;
}

/* Anywhere in a range. Otherwise within a power of two from 1/16 to 2048, which even f16 holds. */
static double random_value(const txs_encoding *e, uint64_t word) {
    const double fraction = (double)(word >> 11) * 0x1p-53;
    if (txs_format_is_range(e->code))
        return smaller(e->low + fraction * (e->high - e->low), e->high);
    return (2 * fraction - 1) * (1U << word % 16) / 16;
}

/* A column is one scalar of every record in a chunk. */
static void invent_column(txs_encoding e, txs_chunk chunk, size_t stride, size_t offset) {
    for (size_t at = offset; at < chunk.size; at += stride) {
        const double x = random_value(&e, random_word(~(chunk.first * stride + at)));
        const uint64_t value = txs_float_convert(txs_bits_of(x), TXS_F64, e.value);
        memcpy(chunk.bytes + at, &value, txs_format_size(e.value));
    }
}

__attribute__((flatten)) void txs_encoded_invent(const txs_plan *plan, txs_chunk chunk) {
    const size_t start = chunk.first * plan->size;
    for (size_t at = 0; at < chunk.size; at += sizeof(uint64_t))
        memcpy(chunk.bytes + at, &(uint64_t){random_word(start + at)}, sizeof(uint64_t));
    for (size_t offset = 0; offset < plan->size; offset++) {
        if (!plan->encoded[offset]) continue;
        txs_encoding e = *plan->encoded[offset];
        TXS_WITH_FORMATS(e, invent_column(e, chunk, plan->size, offset))
    }
}

typedef struct journey {
    uint64_t sent, returned;
    bool in_range; /* with no need to saturate */
} journey;

static journey follow(txs_encoding e, const unsigned char *scalar) {
    journey j = {0};
    uint32_t code = 0;
    memcpy(&j.sent, scalar, txs_format_size(e.value));
    e.saturate = false;
    j.in_range = txs_encode(e, j.sent, &code);
    j.returned = txs_decode(e, code);
    return j;
}

static txs_loss round_column(txs_encoding e, txs_accuracy accuracy, txs_chunk chunk, size_t stride,
                             size_t offset, txs_misfit *misfit) {
    txs_loss loss = {0};
    for (size_t n = 0; n < chunk.count; n++) {
        unsigned char *scalar = chunk.bytes + n * stride + offset;
        const journey j = follow(e, scalar);
        const double sent = txs_float_value(j.sent, e.value);
        if (!j.in_range && !e.saturate) txs_misfit_raise(misfit, chunk.first + n, offset, sent);
        memcpy(scalar, &j.returned, txs_format_size(e.value));
        loss.saturated += !j.in_range;
        if (!isfinite(sent)) continue;
        const double error = smaller(fabs(txs_float_value(j.returned, e.value) - sent), DBL_MAX);
        loss.largest_error = larger(loss.largest_error, error);
        if (accuracy.relative * fabs(sent) >= accuracy.absolute)
            loss.largest_relative_error = larger(loss.largest_relative_error, error / fabs(sent));
    }
    return loss;
}

static void add_loss(txs_loss *sum, txs_loss loss) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    *sum = (txs_loss){larger(sum->largest_error, loss.largest_error),
                      larger(sum->largest_relative_error, loss.largest_relative_error),
                      sum->saturated + loss.saturated};
    pthread_mutex_unlock(&lock);
}

__attribute__((flatten)) txs_status txs_encoded_round(const txs_encoded *encoded, txs_chunk chunk) {
    const txs_plan *plan = encoded->plan;
    txs_misfit misfit = {0};
    for (txs_encoded_member *m = encoded->members; m < encoded->members + encoded->count; m++) {
        const size_t end = m->field->offset + m->field->size;
        for (size_t offset = m->field->offset; offset < end; offset++) {
            if (!plan->encoded[offset]) continue;
            txs_encoding e = *plan->encoded[offset];
            txs_loss loss;
            TXS_WITH_FORMATS(
                e, loss = round_column(e, m->accuracy, chunk, plan->size, offset, &misfit))
            add_loss(&m->loss, loss);
        }
    }
    return txs_misfit_refuse(plan, misfit, "add :saturate to store the nearest code");
}

txs_status txs_encoded_check(const txs_plan *plan, txs_chunk chunk) {
    for (size_t n = 0; n < chunk.count; n++) {
        for (size_t offset = 0; offset < plan->size; offset++) {
            const txs_encoding *e = plan->encoded[offset];
            if (!e) continue;
            const journey j = follow(*e, chunk.bytes + n * plan->size + offset);
            if (j.returned != j.sent)
                return TXS_FAIL(
                    TXS_ERROR_MISMATCH,
                    "record %zu, member %s came back as %.17g, which no code stands for",
                    chunk.first + n, txs_fields_name(&plan->fields, offset, 0xFF),
                    txs_float_value(j.sent, e->value));
        }
    }
    return TXS_OK;
}
