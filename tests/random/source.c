/* Writing a witness. */
#include "tests/random/trial.h"

enum { CALLED_MEMBERS = 6 }; /* compiling these is most of what a type costs */

bool trial_has_accessor(const trial *t, const item *it, const char *verb) {
    return strstr(t->codec, text("#define %s_%s%s(", t->type.name, verb, it->accessor)) != NULL;
}

bool trial_calls(const trial *t, const item *it, const char *verb) {
    if (t->scalars_only && it->meaning == COMPOUND) return false;
    return t->called[trial_accessor(t, it)] && trial_has_accessor(t, it, verb);
}

void trial_choose_accessors(trial *t) {
    rng r = {t->seed};
    t->called = allocate(t->type.count);
    t->called[0] = true;
    for (int i = 0; i < CALLED_MEMBERS; i++)
        t->called[trial_accessor(t, &t->type.items[rng_between(&r, 0, t->type.count - 1)])] = true;
}

size_t trial_accessor(const trial *t, const item *it) {
    size_t first = 0;
    while (strcmp(t->type.items[first].accessor, it->accessor) != 0) first++;
    return first;
}

bool trial_on_gpu(const trial *t) { return runner_on_gpu() && !t->type.host_only; }

const char *item_selector(const item *it, const char *outer) {
    const char *rest = it->path + strlen(outer);
    return text("%s%s", *rest == 'm' ? "." : "", rest);
}

/* A record that is an array or a scalar has no offsetof, so each is the member `v` of a struct. */
static const char *in_holder(const item *it) { return text("v%s", item_selector(it, "")); }

static void write_layout(const random_type *type, FILE *out) {
    const char *r = type->name;
    fprintf(out, "struct %s_holder { %s v; };\nstatic const span %s_spans[] = {\n", r, r, r);
    for (const item *it = type->items; it < type->items + type->count; it++)
        fputs(it->bit_field ? "{0, 0},\n" : text("SPAN(%s, %s),\n", r, in_holder(it)), out);
    fprintf(out,
            "};\nstatic bit_field_value %s_read_bit_field(const void *record, size_t index) {\n"
            "(void)record;\nswitch (index) {\n",
            r);
    for (size_t i = 0; i < type->count; i++)
        if (type->items[i].bit_field)
            fprintf(out, "case %zu: return ((const struct %s_holder *)record)->%s;\n", i, r,
                    in_holder(&type->items[i]));
    fputs("}\nreturn 0;\n}\n", out);
}

static void write_calls(const trial *t, bool store, FILE *out) {
    fprintf(out, "if (t.verb == TASK_%s) switch (t.accessor) {\n", store ? "STORE" : "LOAD");
    for (size_t i = 0; i < t->type.count; i++) {
        const item *it = &t->type.items[i];
        if (trial_accessor(t, it) != i || !trial_calls(t, it, store ? "store" : "load")) continue;
        const char *macro = store ? "STORE" : it->bit_field ? "LOAD_BIT_FIELD" : "LOAD";
        fprintf(out, "case %zu: %s(%s, %s, i", i, macro, t->type.name, it->accessor);
        for (size_t k = 0; k < it->rank; k++) fprintf(out, ", t.k[%zu]", k);
        fputs("); break;\n", out);
    }
    fputs("}\n", out);
}

void trial_write(const trial *t, FILE *out) {
    const char *r = t->type.name;
    fprintf(out, "#include \"%s_txs.h\"\n", r);
    write_layout(&t->type, out);
    fprintf(out,
            "static %svoid %s_step(%s_list view, size_t i, task t, void *data, size_t half) {\n",
            trial_on_gpu(t) ? "__device__ __forceinline__ " : "", r, r);
    if (!t->scalars_only)
        fprintf(out,
                "%s_texels *texels = (%s_texels *)((char *)data + half);\n"
                "if (t.verb == TASK_PACK) %s_pack((const %s_record *)data, texels);\n"
                "if (t.verb == TASK_UNPACK) %s_unpack(texels, (%s_record *)data);\n",
                r, r, r, r, r, r);
    write_calls(t, false, out);
    write_calls(t, true, out);
    fprintf(out, "}\nDEFINE_ON_%s(%s)\nDEFINE_WITNESS(%s)\n\n", trial_on_gpu(t) ? "GPU" : "HOST", r,
            r);
}
