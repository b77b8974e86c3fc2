/* Where nvcc's device code puts members, read from its PTX with no GPU. A kernel that loads a value
 * whole must be refused if anything in it is not where the host has it, and only then. */
#include "tests/random/trial.h"

static size_t first_bit(const trial *t, size_t index) {
    unsigned char *record = trial_aligned(t->witness->size);
    for (size_t bit = 0;; record[bit++ / 8] = 0) {
        record[bit / 8] = (unsigned char)(1 << bit % 8);
        if (t->witness->read_bit_field(record, index)) return bit;
    }
}

static void write_kernel(const trial *t, size_t index, FILE *out) {
    const char *r = t->type.name;
    const item *items = t->type.items, *whole = &items[index];
    const span *spans = t->witness->spans, place = spans[index];
    fprintf(out,
            "extern \"C\" __global__ void kernel_%zu(%s_list view, __typeof__((*(%s *)0)%s) *p) {\n"
            "(void)%s_load%s(view, 0",
            index, r, r, item_selector(whole, ""), r, whole->accessor);
    for (size_t k = 0; k < whole->rank; k++) fputs(", 0", out);
    fputs(");\n", out);
    for (size_t i = index; i < whole->end; i++) {
        const char *member = text("(*p)%s", item_selector(&items[i], whole->path));
        if (items[i].bit_field)
            fprintf(out, "EXPECT_BIT(p, %s, %zu)\n", member, first_bit(t, i) - 8 * place.offset);
        else
            fprintf(out, "EXPECT_SPAN(p, %s, %zu, %zu)\n", member, spans[i].offset - place.offset,
                    spans[i].size);
    }
    fputs("}\n", out);
}

static bool is_tried(const trial *t, size_t index) {
    const item *it = &t->type.items[index];
    return it->meaning == COMPOUND && trial_accessor(t, it) == index && trial_calls(t, it, "load");
}

void trial_check_placement(const trial *t) {
    if (t->type.host_only) return;
    FILE *out = fopen("kernels.cu", "w");
    ck_assert_ptr_nonnull(out);
    fprintf(out, "#include \"tests/random/compiled.h\"\n#include \"%s_txs.h\"\n", t->type.name);
    for (size_t i = 0; i < t->type.count; i++)
        if (is_tried(t, i)) write_kernel(t, i, out);
    ck_assert_int_eq(fclose(out), 0);

    const outcome compiled = RUN(trial_nvcc(), "-ptx", "-I", source_path(""), "-I",
                                 source_path("include"), "kernels.cu");
    if (trial_is_refused(t, compiled)) return;
    trial_succeed(t, compiled);
    const char *ptx = read_file("kernels.ptx", NULL);
    for (size_t i = 0; i < t->type.count; i++) {
        if (!is_tried(t, i)) continue;
        const char *body = strstr(ptx, text(".entry kernel_%zu(", i)),
                   *path = t->type.items[i].path;
        ck_assert_ptr_nonnull(body);
        body = text("%.*s", (int)(strstr(body, "\n}\n") - body), body);
        const bool misplaced = strstr(body, "// misplaced"), refused = strstr(body, MISPLACED);
        if (misplaced != refused)
            trial_fail(t, text("the load of \"%s\" is %s", path,
                               misplaced ? "wrong, and not refused" : "refused for nothing"));
        if (refused) printf("%s: the load of \"%s\" is rightly refused\n", t->type.name, path);
    }
}
