#include "codecs/fit.h"

#include "codecs/error.h"
#include "codecs/numbers.h"

#include <stdlib.h>

enum { WIDEST = 16, NARROWEST = 4, LARGE_UNIT = 12 };

/* The atoms of a unit that are left when it has filled all the 16-byte texels that it can. */
typedef struct fragment {
    txs_atom *atoms;
    size_t size;      /* 0 once it is placed */
    size_t allowance; /* the widest texel that it may go into */
} fragment;

typedef struct fitting {
    fragment *fragments;
    size_t count;
    size_t slack; /* bytes that may still be left empty */
} fitting;

/* Larger first: powers of two in that order are all naturally aligned. */
static int by_size(const txs_atom *a, const txs_atom *b) {
    return a->size != b->size ? txs_compare(b->size, a->size) : txs_compare(a->offset, b->offset);
}

static int by_unit(const void *left, const void *right) {
    const txs_atom *a = left, *b = right;
    if (a->filtered != b->filtered) return a->filtered - b->filtered;
    if (a->filtered && a->channels != b->channels) return txs_compare(a->channels, b->channels);
    return a->unit != b->unit ? txs_compare(a->unit, b->unit) : by_size(a, b);
}

static int by_texel(const void *left, const void *right) {
    const txs_atom *a = left, *b = right;
    if (a->width != b->width) return txs_compare(b->width, a->width);
    return a->texel != b->texel ? txs_compare(a->texel, b->texel) : by_size(a, b);
}

/* Ragged fragments have the fewest ways to fill a texel, so they choose their partners first. */
static size_t urgency(const fragment *f) {
    return f->size + (f->size > NARROWEST && f->size % NARROWEST ? WIDEST : 0);
}

static int by_urgency(const void *left, const void *right) {
    const fragment *a = left, *b = right;
    return urgency(a) != urgency(b) ? txs_compare(urgency(b), urgency(a))
                                    : txs_compare(a->atoms->offset, b->atoms->offset);
}

/* Puts `size` bytes of atoms in a texel, and returns the atom after them. */
static txs_atom *assign(txs_atom *atom, size_t size, size_t texel, size_t width) {
    for (; size; size -= atom->size, atom++) {
        atom->texel = texel;
        atom->width = width;
    }
    return atom;
}

static void cut_units(fitting *fit, txs_atom *atom, const txs_atom *end) {
    while (atom < end) {
        size_t size = 0;
        for (const txs_atom *a = atom; a < end && a->unit == atom->unit; a++) size += a->size;
        size_t allowance = size < LARGE_UNIT ? WIDEST : size * 4 / 3;
        for (; size >= WIDEST; size -= WIDEST, allowance -= WIDEST)
            atom = assign(atom, WIDEST, atom->offset, WIDEST);
        if (size) fit->fragments[fit->count++] = (fragment){atom, size, allowance};
        atom = assign(atom, size, 0, 0);
    }
}

/* Looks for partners with which `head` fills a texel, by subset sum, and places them all. */
static bool fill_texel(fitting *fit, fragment *head, size_t width) {
    if (width < head->size || width > head->allowance) return false;
    fragment *last[WIDEST + 1] = {0}; /* the last fragment added to reach each total */
    last[head->size] = head;
    for (fragment *f = fit->fragments; f < fit->fragments + fit->count && !last[width]; f++) {
        if (f == head || !f->size || width > f->allowance) continue;
        for (size_t total = width; total > f->size; total--)
            if (!last[total] && last[total - f->size]) last[total] = f;
    }

    size_t total = width;
    while (!last[total]) total--;
    if (width - total > fit->slack) return false;
    fit->slack -= width - total;
    while (total) {
        fragment *f = last[total];
        assign(f->atoms, f->size, head->atoms->offset, width);
        total -= f->size;
        f->size = 0;
    }
    return true;
}

/* A fragment that fills no texel is not a power of two in size, so it has several atoms. */
static void split(fitting *fit, fragment *head) {
    const size_t part = ((size_t)1 << txs_log2_up(head->size)) / 2;
    const size_t rest = head->size - part;
    fit->fragments[fit->count++] = (fragment){assign(head->atoms, part, 0, 0), rest,
                                              txs_max(head->allowance - part, NARROWEST)};
    head->size = part;
    head->allowance = txs_max(part, NARROWEST);
}

static fragment *most_urgent(const fitting *fit) {
    fragment *best = NULL;
    for (fragment *f = fit->fragments; f < fit->fragments + fit->count; f++)
        if (f->size && (!best || urgency(f) > urgency(best))) best = f;
    return best;
}

/* Filtered atoms are a channel each, and a texel has at most 4. Three floats take 8 + 4 bytes,
 * which the texture unit filters faster than 16. */
static void fit_filtered(txs_atom *atom, const txs_atom *end) {
    while (atom < end) {
        size_t count = 1;
        while (count < 4 && atom + count < end && atom[count].unit == atom->unit &&
               atom[count].channels == atom->channels)
            count++;
        if (count == 3 && atom->size == NARROWEST) count = 2;
        const size_t size = count * atom->size;
        atom = assign(atom, size, atom->offset, txs_max((size_t)1 << txs_log2_up(size), NARROWEST));
    }
}

txs_status txs_atoms_fit(txs_atom *atoms, size_t count) {
    fitting fit = {.fragments = calloc(count, sizeof(fragment))};
    if (!fit.fragments) return TXS_NO_MEMORY("a plan");
    qsort(atoms, count, sizeof *atoms, by_unit);
    size_t plain = 0, total = 0;
    while (plain < count && !atoms[plain].filtered) total += atoms[plain++].size;
    fit.slack = txs_round_up(total, NARROWEST) - total;
    fit_filtered(atoms + plain, atoms + count);
    cut_units(&fit, atoms, atoms + plain);
    qsort(fit.fragments, fit.count, sizeof(fragment), by_urgency);
    for (fragment *head = most_urgent(&fit); head; head = most_urgent(&fit))
        if (!fill_texel(&fit, head, 16) && !fill_texel(&fit, head, 8) && !fill_texel(&fit, head, 4))
            split(&fit, head);
    qsort(atoms, count, sizeof *atoms, by_texel);
    free(fit.fragments);
    return TXS_OK;
}
