#include "codecs/emit.h"

#include "codecs/emit_fields.h"
#include "codecs/emit_floats.h"
#include "codecs/emit_paths.h"
#include "codecs/emit_schema.h"
#include "codecs/error.h"
#include "codecs/numbers.h"

#include <inttypes.h>
#include <string.h>
#include <texelstore/texel.h>

/* ---- The record ---- */

/* The marker that turns linters away is in two pieces, or they would obey it here. */
static void emit_preamble(const txs_emitter *e) {
    txs_put(
        e,
        "/* A codec, written by `texelstore gen`. Do not edit it.\n"
        " *\n"
        " * Make a store from @_schema, and take a view of it with @_list_view,\n"
        " * @_grid2d_view or @_grid3d_view, or read-only with @_const_list_view\n"
        " * and so on. @_layer(view, layer) and @_const(view) give other views.\n"
        " *\n"
        " *     @_load(view, INDEX)           @_store(view, INDEX, record)\n"
        " *     @_load_MEMBER(view, INDEX)    @_store_MEMBER(view, INDEX, value)\n"
        " *\n"
        " * INDEX is i, or x, y, or x, y, z, and then a subscript for each `_at` in MEMBER. Out "
        "of\n"
        " * range, a load gives zero, a store is dropped, and the next call that waits says so.\n"
        " *\n"
        " * @_field(view, BOUNDARIES) gives a field. Loads take it with any index, and so do\n"
        " * these, each with its _MEMBER forms:\n"
        " *\n"
        " *     @_sample(field, POINT)    @_blend(field, layer, POINT)\n"
        " *     @_filter(field, POINT)    @_stage(field, tile, CORNER)\n"
        " *\n"
        " * A kernel must not load what it has stored: CUDA leaves the result undefined, even\n"
        " * within one thread. Load first and store last, or store to another member or layer.\n"
        " *\n"
        " * Device functions must take a view or a field by const reference. nvcc can miscompile\n"
        " * one that takes it by value, and the kernel then faults. */\n"
        "#ifndef TXS_CODEC_@_H\n"
        "#define TXS_CODEC_@_H\n"
        "/* NOLINT"
        "BEGIN */\n\n");
    txs_header_hide_macros(e->header, e->out);
    txs_put(e, "#include <texelstore/filter.h>\n#include <texelstore/guard.h>\n"
               "#include <texelstore/stage.h>\n");
    txs_header_restore_macros(e->header, e->out);
    txs_put(e,
            "\n#if TXS_CODEC_VERSION != %d\n"
            "#error \"this codec is from another version of texelstore: regenerate it\"\n"
            "#endif\n\n",
            TXS_CODEC_VERSION);
}

/* nvcc makes long double a double on the device, and most GPUs have no 128-bit float. */
static bool is_host_only(const txs_fields *fields) {
    for (const txs_field *f = fields->items; f < fields->items + fields->count; f++)
        if (f->scalar && (f->kind == TXS_X87 || (f->kind == TXS_FLOAT && f->size > sizeof(double))))
            return true;
    return false;
}

/* The widest word, up to a texel, that a move can begin with. */
static size_t word_at(const txs_emitter *e, size_t offset, size_t place, size_t size) {
    size_t unit = txs_min(e->plan.align, TXS_MAX_TEXEL);
    while ((offset | place) % unit || unit > size) unit /= 2;
    return unit;
}

static void emit_run(const txs_emitter *e, bool pack, txs_move run) {
    while (run.size) {
        const size_t unit = word_at(e, run.image, run.offset, run.size);
        size_t size = unit;
        while (size < run.size &&
               word_at(e, run.image + size, run.offset + size, run.size - size) == unit)
            size += unit;
        const txs_move_text text = {pack ? "&to" : "to",
                                    pack ? "record" : "&from",
                                    pack ? run.offset : run.image,
                                    pack ? run.image : run.offset,
                                    size,
                                    unit,
                                    run.mask};
        txs_put(e, "    ");
        txs_move_emit(text, e->out);
        run.image += size;
        run.offset += size;
        run.size -= size;
    }
}

/* Texels lie end to end here, so a large record's moves can run on from one plane to the next. */
static void emit_route(const txs_emitter *e, bool pack) {
    const txs_route *route = &e->whole.buffer_texels;
    txs_move run = {0};
    txs_put_layout_check(e);
    for (size_t i = 0; i < route->move_count; i++) {
        txs_move move = route->moves[i];
        move.offset += e->plan.planes[move.plane].offset;
        if (e->plan.plane_count > TXS_MAX_UNROLLED && (run.mask & move.mask) == 0xFF &&
            move.image == run.image + run.size && move.offset == run.offset + run.size) {
            run.size += move.size;
        } else {
            emit_run(e, pack, run);
            run = move;
        }
    }
    emit_run(e, pack, run);
}

/* The function that packs a record whose codes are already in it. */
static const char *pack_name(const txs_emitter *e) {
    return e->plan.encodings ? "txs_pack_codes_for_@" : "@_pack";
}

static void emit_packing(const txs_emitter *e) {
    const bool coded = txs_coder_emit(e);
    txs_put(e,
            "\n/* A record's texels, end to end. */\n"
            "typedef struct @_texels {\n"
            "    uint32_t channels[%zu];\n"
            "} @_texels;\n\n"
            "/* Bits that hold no member become zero. */\n"
            "TXS_INLINE void %s(const @_record *record, @_texels *out) {\n"
            "    @_texels to __attribute__((aligned(16))) = {{0}};\n",
            e->plan.stored_size / sizeof(uint32_t), pack_name(e));
    emit_route(e, true);
    txs_put(e, "    *out = to;\n}\n\n");
    if (coded)
        txs_put(e, "/* A value that does not fit gets the nearest code. */\n"
                   "TXS_INLINE void @_pack(const @_record *record, @_texels *out) {\n"
                   "    TXS_CODED_COPY(@_record, record);\n"
                   "    txs_code_for_@_value(txs_encoder(NULL, 0, 0), coded.bytes);\n"
                   "    txs_pack_codes_for_@((const @_record *)(void *)coded.bytes, out);\n"
                   "}\n\n");
    txs_put(e, "/* Writes only the bits of the members that are stored. */\n"
               "TXS_INLINE void @_unpack(const @_texels *texels, @_record *out) {\n"
               "    const @_texels from __attribute__((aligned(16))) = *texels;\n"
               "    void *const to = (void *)out; /* whose type may be const */\n");
    emit_route(e, false);
    if (coded) txs_put(e, "    txs_code_for_@_value(txs_decoder(), to);\n");
    txs_put(e, "}\n");
}

static void emit_views(const txs_emitter *e) {
    const txs_plan_plane *planes = e->plan.planes;
    const size_t count = e->plan.plane_count;
    txs_put(e,
            "\nstatic const uint64_t @_fingerprint = UINT64_C(0x%016" PRIx64 ");\n"
            "TXS_DEFINE_VIEWS(@, %zu)\n",
            e->plan.fingerprint, e->plan.handle_count);
    txs_field_types_emit(e);
    txs_put(e, "#ifndef __cplusplus\n"
               "#define @_layer(view_, layer_) TXS_LAYER(@, @_layer, view_)(view_, layer_)\n"
               "#define @_const(view_) TXS_DERIVE(@, @_const, view_)(view_)\n"
               "#define @_field(view_, ...) TXS_FIELD(@, @_field, view_, __VA_ARGS__)\n"
               "#endif\n\n"
               "/* Where a byte of @_texels is stored. */\n"
               "TXS_INLINE txs_slot @_slot(const @_source *source, unsigned place) {\n");
    for (size_t first = 0, end = 0; first < count; first = end) {
        const txs_plan_plane *plane = &planes[first];
        while (end < count && planes[end].width == plane->width && planes[end].rows == plane->rows)
            end++;
        txs_put(e, "    ");
        if (end < count) txs_put(e, "if (place < %zu) ", planes[end].offset);
        txs_put(e, "return txs_slot_at(source->handles");
        if (first)
            txs_put(e, " + %zu, place - %zu", first, plane->offset);
        else
            txs_put(e, ", place");
        txs_put(e, ", %d, %d);\n", plane->width, plane->rows);
    }
    txs_put(e, "}\n");
}

/* ---- Accessors ---- */

static void begin_accessor(const txs_emitter *e, bool store, bool coded) {
    txs_put(e, "\nTXS_INLINE void @_%s$(%svoid *value, const @_source *source, txs_cell cell",
            store ? "put" : "get", store ? "const " : "");
    txs_put_subscripts(e, "int64_t ");
    txs_put(e, ") {\n");
    txs_put_subscript_checks(e);
    if (store && coded) txs_encoding_emit(e);
}

static void end_accessor(const txs_emitter *e, bool store) {
    txs_put(e, "}\n");
    if (store) {
        txs_put_definition(e, "STORE", "store", "put");
        txs_put(e, "#ifndef __cplusplus\n");
        txs_put_dispatch(e, "STORE", "store");
        txs_put(e, "#endif\n");
    } else {
        txs_put_definition(e, "LOAD", "load", "get");
        txs_field_accessors_emit(e);
    }
}

/* Whether these are the members of an array typedef, or of a row of a larger array. */
static bool is_bare_array(const txs_member *members, size_t count) {
    return count == 1 && members->count && !members->name;
}

static void emit_record_accessors(const txs_emitter *e, const txs_schema *schema) {
    if (is_bare_array(schema->members, schema->member_count))
        txs_put(e, "\ntypedef struct @_value {\n    @_record v;\n} @_value;\n");
    else
        txs_put(e, "\ntypedef @_record @_value;\n");

    size_t looped = 0;
    while (looped < e->plan.plane_count && e->plan.planes[looped].width == TXS_MAX_TEXEL) looped++;
    if (looped <= TXS_MAX_UNROLLED) looped = 0;
    for (int store = 0; store < 2; store++) {
        begin_accessor(e, store, e->plan.encodings != NULL);
        txs_put(e, "    @_texels texels;\n");
        if (store) txs_put(e, "    %s((const @_record *)value, &texels);\n", pack_name(e));
        if (looped) txs_loop_emit(store, e->name, "&texels", 0, 0, looped, TXS_INDENT, e->out);
        for (size_t i = looped; i < e->plan.plane_count; i++) {
            const txs_plan_plane *plane = &e->plan.planes[i];
            txs_put(e, "    txs_slot_%s(&texels, %zu, @_slot(source, %zu), cell, %d); /* %s */\n",
                    store ? "store" : "load", plane->offset, plane->offset, plane->width,
                    txs_plan_format(plane));
        }
        if (!store) txs_put(e, "    @_unpack(&texels, (@_record *)value);\n");
        end_accessor(e, store);
    }
}

/* A type for a scalar that does not need the member's name, or NULL. */
static const char *plain_type(const txs_member *member) {
    static const char *const integers[2][4] = {{"uint8_t", "uint16_t", "uint32_t", "uint64_t"},
                                               {"int8_t", "int16_t", "int32_t", "int64_t"}};
    const size_t size = member->size;
    if (size > sizeof(uint64_t) || size & (size - 1)) return NULL;
    if (member->kind == TXS_FLOAT && size >= sizeof(float))
        return size == sizeof(float) ? "float" : "double";
    if (member->kind == TXS_BOOL && size == 1) return "bool";
    return integers[member->kind == TXS_INT][txs_log2_up(size)];
}

/* Defines the type that an accessor's value has, and returns whether there is one. */
static bool emit_value_type(const txs_emitter *e, const txs_accessor *accessor) {
    const txs_field *field = &e->plan.fields.items[accessor->field];
    const char *plain = field->scalar ? plain_type(accessor->member) : NULL;
    const bool by_name = accessor->spelling && !field->bit_count;
    if (plain && (!by_name || strcmp(plain, "float") == 0 || strcmp(plain, "double") == 0)) {
        txs_put(e, "\ntypedef %s @_value$;\n", plain);
        return true;
    }
    if (!by_name) return false;

    const bool array = accessor->whole_array ||
                       is_bare_array(accessor->member->members, accessor->member->member_count);
    txs_put(e, "\ntypedef %s(@_record, ", array ? "struct {\n    TXS_TYPE_OF" : "TXS_VALUE_OF");
    txs_path_emit_selector(accessor->spelling, accessor->member->count && !accessor->whole_array,
                           e->out);
    txs_put(e, ")%s @_value$;\n", array ? " v;\n}" : "");
    return true;
}

static void emit_member_function(const txs_emitter *e, bool store, bool coded) {
    const txs_field *field = &e->plan.fields.items[e->accessor->field];
    begin_accessor(e, store, coded);
    txs_put_layout_check(e);
    if (field->bit_count) txs_put(e, "    uint64_t bits[2] = {0};\n");
    if (field->bit_count && store)
        txs_put(e, "    txs_bits_put(bits, %u, value, sizeof(@_value$));\n", field->bit_offset);
    txs_imprint_emit(&e->imprint, store, e->name, field->bit_count ? "bits" : "value", e->out);
    if (field->bit_count && !store)
        txs_put(e, "    txs_bits_get(value, sizeof(@_value$), bits, %u, %u, %s);\n",
                field->bit_offset, field->bit_count, field->kind == TXS_INT ? "true" : "false");
    if (coded && !store) txs_decoding_emit(e);
    end_accessor(e, store);
}

static void emit_member_accessors(txs_emitter *e) {
    for (size_t i = 0; i < e->accessors.count; i++) {
        const txs_accessor *accessor = &e->accessors.items[i];
        e->accessor = accessor;
        if (!txs_imprint_find(&e->imprint, accessor) || !emit_value_type(e, accessor)) continue;
        const bool coded = txs_coder_emit(e);
        emit_member_function(e, false, coded);
        /* A struct in a union may clear the rest of its bytes, as assigning it in C may. */
        if (!e->imprint.shares_bytes || !accessor->member->bit_count)
            emit_member_function(e, true, coded);
    }
}

/* ---- The header ---- */

static txs_status emit_header(txs_emitter *e, const txs_schema *schema) {
    TXS_TRY(txs_plan_create(schema, &e->plan));
    TXS_TRY(txs_selection_create(&e->plan, NULL, NULL, &e->whole));
    TXS_TRY(txs_accessors_create(e->header, schema, &e->plan.fields, &e->accessors));
    TXS_TRY(txs_imprint_create(&e->plan, &e->imprint));
    const bool host_only = is_host_only(&e->plan.fields);

    emit_preamble(e);
    TXS_TRY(txs_header_emit_guard(e->header, e->name, e->out));
    txs_put(e,
            "\n/* The program may have its own `cell` or `x`, and types with attributes or const.\n"
            " * GCC checks the bounds of subscripts in branches that an element never takes. */\n"
            "#pragma GCC diagnostic push\n"
            "#pragma GCC diagnostic ignored \"-Wshadow\"\n"
            "#pragma GCC diagnostic ignored \"-Warray-bounds\"\n"
            "#pragma GCC diagnostic ignored \"-Wdeprecated-declarations\"\n"
            "#pragma GCC diagnostic ignored \"-Wignored-attributes\"\n"
            "#pragma GCC diagnostic ignored \"-Wignored-qualifiers\"\n\n");
    if (host_only)
        txs_put(
            e,
            "/* A GPU lays out this record's long double differently: kernels cannot use it. */\n"
            "#pragma push_macro(\"TXS_INLINE\")\n"
            "#undef TXS_INLINE\n"
            "#define TXS_INLINE TXS_HOST_INLINE\n\n");
    TXS_TRY(txs_schema_emit(schema, e->name, e->out));
    emit_packing(e);
    emit_views(e);
    emit_record_accessors(e, schema);
    emit_member_accessors(e);
    txs_header_restore_macros(e->header, e->out);
    txs_put(e,
            "\n%s#pragma GCC diagnostic pop\n\n/* NOLINT"
            "END */\n#endif\n",
            host_only ? "#pragma pop_macro(\"TXS_INLINE\")\n" : "");
    return TXS_OK;
}

static txs_status check_name(const char *name) {
    size_t length = 0;
    while (txs_is_word_character(name[length])) length++;
    if (!length || name[length] || (*name >= '0' && *name <= '9'))
        return TXS_REFUSE("name \"%s\" cannot begin a C identifier: use ASCII letters, digits and "
                          "underscores, and no digit first",
                          name);
    return TXS_OK;
}

txs_status txs_codec_emit(const txs_header *header, const txs_schema *schema, const char *name,
                          FILE *out) {
    TXS_TRY(check_name(name));
    txs_emitter e = {.header = header, .name = name, .out = out};
    const txs_status status = emit_header(&e, schema);
    txs_imprint_free(&e.imprint);
    txs_accessors_free(&e.accessors);
    txs_selection_free(&e.whole);
    txs_plan_free(&e.plan);
    return status;
}
