/* The part of a codec that stops a kernel from moving a value whose members nvcc misplaces.
 *
 * offsetof is answered by nvcc's front end, and does not apply to bit-fields. Device code has a
 * layout of its own, in which a typedef cannot lower an alignment. So the codec looks at what
 * device code does, in each class whose layout is not the plain one. */
#include "codecs/emit_paths.h"
#include "codecs/numbers.h"
#include "codecs/reading.h"

/* ---- Which classes need it ---- */

static size_t natural_alignment(const txs_node *scalar) {
    const size_t size = scalar->member->size * (scalar->vector ? scalar->member->count : 1);
    return size & -size;
}

/* Whether it is at the first bit from `free_bit` at which it lies in one unit of its type. */
static bool is_plain_bit_field(const txs_member *member, size_t free_bit) {
    const size_t unit = 8 * member->size;
    const bool fits = free_bit % unit + member->bit_count <= unit;
    return 8 * member->offset + member->bit_offset ==
           (fits ? free_bit : txs_round_up(free_bit, unit));
}

typedef struct survey {
    const txs_node *strictest; /* the scalar with the greatest natural alignment */
    bool plain;                /* attributes and unnamed bit-fields have left no trace */
} survey;

static survey survey_node(const txs_node *node) {
    if (!node->member->member_count) return (survey){node, true};
    survey whole = {NULL, true};
    size_t free_bit = 0;
    for (size_t i = 0; i < node->member->member_count; i++) {
        const txs_member *member = node->children[i].member;
        const survey part = survey_node(&node->children[i]);
        const size_t alignment = natural_alignment(part.strictest);
        if (!whole.strictest || alignment > natural_alignment(whole.strictest))
            whole.strictest = part.strictest;
        whole.plain &= part.plain && node->member->size % alignment == 0 &&
                       (member->bit_count ? is_plain_bit_field(member, free_bit)
                                          : member->offset % alignment == 0);
        if (node->member->kind == TXS_STRUCT)
            free_bit =
                8 * member->offset + member->bit_offset +
                (member->bit_count ? member->bit_count : 8 * txs_node_size(node->children + i));
    }
    return whole;
}

static size_t index_of(const txs_header *header, const txs_node *node) {
    return (size_t)(node - header->first->layout.nodes);
}

static bool has_check(const txs_header *header, const txs_node *node) {
    return header->nameable[index_of(header, node)] && txs_node_stands_alone(node) &&
           !survey_node(node).plain;
}

/* ---- Checks ---- */

typedef struct writer {
    const txs_header *header;
    const char *name;
    FILE *out;
} writer;

static void end_check(const writer *w, const txs_node *culprit) {
    txs_path_emit_quoted(culprit->path, w->out);
    fputs(");\n", w->out);
}

static void check_member(const writer *w, const txs_node *node, size_t offset) {
    const txs_member *member = node->member;
    fprintf(w->out, "    TXS_CHECK_%s(%s, %zu, ", member->bit_count ? "BIT_FIELD" : "MEMBER",
            txs_path_last(node->path), offset);
    if (member->bit_count) fprintf(w->out, "%u, ", member->bit_offset);
    end_check(w, node);
}

/* The members of bases and of anonymous structs and unions count as the holder's own. */
static void write_members(const writer *w, const txs_node *holder, const txs_node *node) {
    for (size_t i = 0; i < node->member->member_count; i++) {
        const txs_node *child = &node->children[i];
        if (!w->header->nameable[index_of(w->header, child)]) continue;
        if (child->member->name) check_member(w, child, child->offset - holder->offset);
        if (!txs_node_stands_alone(child))
            write_members(w, holder, child);
        else if (has_check(w->header, child))
            fprintf(w->out, "    txs_check_%s_%zu();\n", w->name, index_of(w->header, child));
    }
}

static void write_checks(const writer *w, const txs_node *node) {
    for (size_t i = 0; i < node->member->member_count; i++) write_checks(w, &node->children[i]);
    if (!has_check(w->header, node)) return;
    fprintf(w->out,
            "TXS_INLINE void txs_check_%s_%zu(void) {\n"
            "    TXS_CHECK_IN(TXS_TYPE_OF(%s_record, ",
            w->name, index_of(w->header, node), w->name);
    txs_path_emit_selector(node->path, node->member->count > 0, w->out);
    fputs("));\n", w->out);
    write_members(w, node, node);
    fputs("    TXS_CHECK_SIZE(", w->out);
    end_check(w, survey_node(node).strictest);
    fputs("}\n", w->out);
}

void txs_placement_emit(const txs_header *header, const char *name, FILE *out) {
    const txs_node *record = header->first->layout.nodes;
    if (!has_check(header, record)) return;
    fputs("#ifdef TXS_NVCC_KERNEL\n", out);
    write_checks(&(writer){header, name, out}, record);
    fputs("#endif\n", out);
}

void txs_header_emit_check(const txs_header *header, const txs_member *member, const char *name,
                           FILE *out) {
    const txs_layout *layout = &header->first->layout;
    const txs_node *node = layout->nodes + (member ? member - layout->members : 0);
    if (has_check(header, node))
        fprintf(out, "    TXS_IF_NVCC_KERNEL(txs_check_%s_%zu());\n", name, index_of(header, node));
}
