#include "src/mpi/border.h"

#include "codecs/numbers.h"
#include "src/shape.h"

enum { TAKER, GIVER };

typedef struct border {
    const txs_domain *domains[2];
    const int *periodic;
    int reach;
    size_t corner[2][3], extent[3]; /* the box in hand, in each of the two stores */
    uint64_t *indices[2];           /* where to list the cells of each store; or NULL */
    size_t count;
} border;

static void list_box(border *b) {
    for (int side = TAKER; side <= GIVER; side++) {
        if (!b->indices[side]) continue;
        const txs_shape shape = txs_domain_shape(*b->domains[side]);
        const size_t *corner = b->corner[side];
        uint64_t *next = b->indices[side] + b->count;
        for (size_t z = corner[2]; z < corner[2] + b->extent[2]; z++)
            for (size_t y = corner[1]; y < corner[1] + b->extent[1]; y++)
                for (size_t x = corner[0]; x < corner[0] + b->extent[0]; x++)
                    *next++ = (z * shape.height + y) * shape.width + x;
    }
    b->count += b->extent[0] * b->extent[1] * b->extent[2];
}

/* Cuts an axis of the taker's store into runs, each all halo or all interior, and all the giver's
 * or none of it. A wide halo may reach past a neighbour, and round the whole more than once.
 * `outside` counts the axes so far on which the box is halo. */
static void walk(border *b, int axis, int outside) {
    if (outside > b->reach) return;
    if (axis < 0) {
        if (outside) list_box(b);
        return;
    }
    const txs_domain *taker = b->domains[TAKER], *giver = b->domains[GIVER];
    const size_t whole = txs_shape_region(taker->whole).extent[axis];
    const size_t margin = txs_domain_margin(taker, axis), inner_end = margin + taker->extent[axis];
    const size_t low = giver->first[axis], high = low + giver->extent[axis];
    if (low == high) return;

    /* A cell's place in the whole is at + shift - margin. */
    const size_t shift = taker->first[axis];
    size_t at = 0, end = inner_end + margin;
    if (!b->periodic[axis]) {
        at = margin - txs_min(margin, shift);
        end = txs_min(end, margin + whole - shift);
    }
    for (size_t length = 0; at < end; at += length) {
        const size_t place = (at + shift + whole - margin % whole) % whole;
        const size_t zone_end = at < margin ? margin : at < inner_end ? inner_end : end;
        length = txs_min(zone_end - at, (place < low ? low : place < high ? high : whole) - place);
        if (place < low || place >= high) continue;
        b->corner[TAKER][axis] = at;
        b->corner[GIVER][axis] = place - low + txs_domain_margin(giver, axis);
        b->extent[axis] = length;
        walk(b, axis - 1, outside + (at < margin || at >= inner_end));
    }
}

size_t txs_border_list(const txs_domain *taker, const txs_domain *giver, const int periodic[3],
                       txs_reach reach, uint64_t *to, uint64_t *from) {
    border b = {.domains = {taker, giver}, .periodic = periodic, .reach = (int)reach};
    b.indices[TAKER] = to;
    b.indices[GIVER] = from;
    walk(&b, 2, 0);
    return b.count;
}
