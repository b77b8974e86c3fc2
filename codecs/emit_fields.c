#include "codecs/emit_fields.h"

#include "codecs/emit_floats.h"

enum { CHANNELS = 4 };

void txs_field_types_emit(const txs_emitter *e) {
    bool ranges = false;
    for (size_t byte = 0; byte < e->plan.size; byte++)
        ranges |= e->plan.encoded[byte] && txs_format_is_range(e->plan.encoded[byte]->code);
    txs_put(e, "TXS_DEFINE_FIELDS(@, %d, %d)\n", e->plan.encodings != NULL, ranges);
}

/* ---- Fetches ---- */

static const txs_plan_plane *plane_of(const txs_plan *plan, const txs_field *scalar) {
    return &plan->planes[txs_plan_plane_at(plan, plan->place[scalar->offset])];
}

/* Whether some floating scalars are stored, and all of those in filtered planes. */
static bool is_filtered(const txs_emitter *e) {
    const txs_plan *plan = &e->plan;
    bool found = false;
    for (size_t k = 0; k < txs_emitter_elements(e); k++) {
        const txs_value_fields value = txs_emitter_fields(e, k);
        for (size_t i = value.first; (i = txs_next_float(plan, i, value.end)) < value.end; i++) {
            const txs_field *scalar = &plan->fields.items[i];
            if (!plan->mask[scalar->offset]) continue;
            if (!plane_of(plan, scalar)->texture) return false;
            found = true;
        }
    }
    return found;
}

/* Lanes that come from neighbouring channels in the same way. Each texture counts as four. */
typedef struct run {
    bool doubles;
    size_t lane, channel, count;
    const txs_encoding *encoding;
} run;

static run run_of(const txs_plan *plan, const txs_field *scalar, size_t lane) {
    const txs_plan_plane *plane = plane_of(plan, scalar);
    const size_t channel =
        (plan->place[scalar->offset] - plane->offset) / (size_t)txs_channel_size(plane->channels);
    return (run){scalar->size == sizeof(double), lane,
                 (plane->texture - plan->plane_count) * CHANNELS + channel, 1,
                 plan->encoded[scalar->offset]};
}

static bool continues(run before, run next) {
    return next.doubles == before.doubles && next.encoding == before.encoding &&
           next.lane == before.lane + before.count && next.channel == before.channel + before.count;
}

/* Only a run's first and last textures can be shared with another run. */
static void emit_run(const txs_emitter *e, run r, bool *fetched, int indent) {
    if (!r.count) return;
    size_t first = r.channel / CHANNELS, end = (r.channel + r.count - 1) / CHANNELS + 1;
    first += fetched[first];
    end -= first < end && fetched[end - 1];
    if (first < end)
        txs_put(e, "%*stxs_spot_fetch(spot, channels + %zu, source->handles + %zu, %zu);\n", indent,
                "", first * CHANNELS, e->plan.plane_count + first, end - first);
    while (first < end) fetched[first++] = true;

    txs_put(e, "%*stxs_channels_to_%s + %zu, channels + %zu, %zu", indent, "",
            r.doubles ? "doubles(lanes.d" : "floats(lanes.f", r.lane, r.channel, r.count);
    txs_put_number(e, r.encoding ? r.encoding->low : 0);
    txs_put_number(e, r.encoding ? r.encoding->high : 1);
    txs_put(e, ", %s);\n", r.encoding && txs_format_is_range(r.encoding->code) ? "true" : "false");
}

static void emit_element_fetch(const txs_emitter *e, size_t k, int indent) {
    const txs_plan *plan = &e->plan;
    const txs_value_fields value = txs_emitter_fields(e, k);
    bool fetched[TXS_MAX_RECORD_SIZE / 2] = {false}; /* no floating scalar is a single byte */
    size_t lanes[2] = {0, 0};
    run pending = {0};
    for (size_t i = value.first; (i = txs_next_float(plan, i, value.end)) < value.end; i++) {
        const txs_field *scalar = &plan->fields.items[i];
        const size_t lane = lanes[scalar->size == sizeof(double)]++;
        if (!plan->mask[scalar->offset]) continue;
        const run next = run_of(plan, scalar, lane);
        if (continues(pending, next)) {
            pending.count++;
        } else {
            emit_run(e, pending, fetched, indent);
            pending = next;
        }
    }
    emit_run(e, pending, fetched, indent);
}

static void emit_fetch(const txs_emitter *e) {
    txs_put(e, "#ifdef __CUDA_ARCH__\n"
               "TXS_INLINE void txs_fetch_for_@_value$(txs_lanes lanes, const @_source *source, "
               "txs_spot spot");
    txs_put_subscripts(e, "int64_t ");
    txs_put(e, ") {\n    float channels[%zu];\n",
            (e->plan.handle_count - e->plan.plane_count) * CHANNELS);
    txs_put_subscript_checks(e);
    if (txs_emitter_rank(e)) {
        txs_put(e, "    switch (k) {\n");
        for (size_t k = 0; k < txs_emitter_elements(e); k++) {
            txs_put(e, "    case %zu:\n", k);
            emit_element_fetch(e, k, 2 * TXS_INDENT);
            txs_put(e, "        break;\n");
        }
        txs_put(e, "    }\n");
    } else {
        emit_element_fetch(e, 0, TXS_INDENT);
    }
    txs_put(e, "}\n#endif\n");
}

/* ---- Accessors ---- */

void txs_field_accessors_emit(const txs_emitter *e) {
    txs_put_definition(e, "FIELD_LOAD", "load", "get");
    txs_put_definition(e, "STAGE", "stage", NULL);
    const bool sampled = txs_lanes_emit(e), filtered = sampled && is_filtered(e);
    if (sampled) {
        txs_put_definition(e, "SAMPLE", "sample", NULL);
        txs_put_definition(e, "BLEND", "blend", NULL);
    }
    if (filtered) {
        emit_fetch(e);
        txs_put_definition(e, "FILTER", "filter", NULL);
    }

    txs_put(e, "#ifndef __cplusplus\n");
    txs_put_dispatch(e, "LOAD", "load");
    txs_put(e, "#define @_stage$(...) TXS_STAGE(@, @_stage$, @_value$, __VA_ARGS__)\n");
    if (sampled) {
        txs_put_dispatch(e, "SAMPLE", "sample");
        txs_put_dispatch(e, "BLEND", "blend");
    }
    if (filtered) txs_put_dispatch(e, "SAMPLE", "filter");
    txs_put(e, "#endif\n");
}
