/* Between texels and records' images in shared memory, by table. */
#ifndef TXS_PIECES_CUH
#define TXS_PIECES_CUH

#include "kernels/tile.cuh"

/* The records that a thread is working on. Only the first `grip` entries are used. */
typedef struct held_records {
    txs_cell cell[TXS_LOADS];
    uint32_t image[TXS_LOADS];   /* in shared memory */
    uint64_t address[TXS_LOADS]; /* when the source is a buffer, */
    uint32_t alignment;          /* and what they are aligned to */
    uint32_t share, shares; /* this thread is one of several that divide up a record's pieces */
} held_records;

/* A loop must have a constant bound to unroll before inlining, and so keep arrays in registers. */
#define EACH_CHANNEL(c)                                                                            \
    UNROLLED (int c = 0; (c) < 4; (c)++)                                                           \
        if (4 * (c) < width)
#define EACH_HELD(r)                                                                               \
    UNROLLED (int r = 0; (r) < TXS_LOADS; (r)++)                                                   \
        if ((r) < form.grip)

extern __shared__ uint4 shared_chunks[];

/* Addresses in shared memory are 32-bit numbers. */
DEVICE uint32_t shared_start(void) { return (uint32_t)__cvta_generic_to_shared(shared_chunks); }
DEVICE unsigned char *shared_at(uint32_t address) {
    return (unsigned char *)__cvta_shared_to_generic(address);
}
DEVICE uint32_t *shared_word(uint32_t address) { return (uint32_t *)shared_at(address); }

DEVICE uint32_t byte_of(uint32_t word, int k) { return word >> (8 * k) & 0xFF; }
DEVICE int width_of(int kind) { return TXS_CHUNK >> kind; }
DEVICE uint32_t first_piece(const txs_window *w, int kind) { return kind ? w->ends[kind - 1] : 0; }

DEVICE txs_plane plane_of(const txs_piece *piece, int width) {
    const bool stacks = width == TXS_CHUNK;
    return txs_plane_make(piece->handle, width, stacks ? piece->row : 0, stacks ? piece->rows : 1);
}

/* Reads no byte past the end of a record, which may be the end of the buffer. */
DEVICE void load_from_buffer(uint32_t *texel, const txs_piece *piece, uint64_t record,
                             uint32_t alignment, kernel_form form) {
    const unsigned char *bytes = (const unsigned char *)(record + piece->handle);
    if (alignment == TXS_CHUNK) {
        const uint4 chunk = __ldg((const uint4 *)bytes);
        memcpy(texel, &chunk, sizeof chunk);
        return;
    }
    UNROLLED (int c = 0; c < 4; c++) {
        if (alignment >= 4 || form.grain == 4) {
            if (piece->mask[c]) texel[c] = __ldg((const uint32_t *)bytes + c);
            continue;
        }
        ROLLED (int k = 0; k < 4; k++)
            if (byte_of(piece->mask[c], k))
                texel[c] |= (uint32_t)__ldg(bytes + 4 * c + k) << (8 * k);
    }
}

DEVICE void load_piece(uint32_t texel[][4], const txs_piece *piece, int width,
                       const held_records *held, kernel_form form) {
    EACH_HELD (r) {
        if (form.source != TXS_SOURCE_BUFFER) {
            txs_texel_load(texel[r], plane_of(piece, width), held->cell[r], 0, width);
            continue;
        }
        memset(texel[r], 0, sizeof texel[r]);
        if (held->cell[r].valid)
            load_from_buffer(texel[r], piece, held->address[r], held->alignment, form);
    }
}

DEVICE void scatter_piece(const uint32_t texel[][4], const txs_piece *piece, int width,
                          const held_records *held, kernel_form form) {
    EACH_CHANNEL (c) {
        const uint32_t at = piece->at[c];
        if (piece->direct >> c & 1) {
            EACH_HELD (r) *shared_word(held->image[r] + at) = texel[r][c];
            continue;
        }
        if (form.grain == 4) continue;
        const uint32_t mask = piece->mask[c];
        UNROLLED (int k = 0; k < 4; k++) {
            if (!byte_of(mask, k)) continue;
            EACH_HELD (r)
                *shared_at(held->image[r] + byte_of(at, k)) =
                    (unsigned char)byte_of(texel[r][c] & mask, k);
        }
    }
}

/* The pieces of one width that a thread takes in a pass. */
DEVICE int batch_of(int kind, kernel_form form) {
    if (kind == 0) return TXS_LOADS / form.grip;
    return form.source == TXS_SOURCE_BUFFER ? 0 : form.grip == 1 ? 2 : 1;
}

#define EACH_PIECE(kind, n)                                                                        \
    UNROLLED (int kind = 0; (kind) < TXS_WIDTHS; (kind)++)                                         \
        UNROLLED (int n = 0; (n) < TXS_LOADS; (n)++)                                               \
            if ((n) < batch_of(kind, form) && next[kind] + (n) < w->ends[kind])

/* Fills the held records' images from their texels. Each pass starts all its loads, of every
 * width, before it waits for any of them. */
DEVICE void load_window(const txs_window *w, const held_records *held, kernel_form form) {
    uint32_t next[TXS_WIDTHS];
    UNROLLED (int kind = 0; kind < TXS_WIDTHS; kind++)
        next[kind] = first_piece(w, kind) + held->share * batch_of(kind, form);
    for (bool more = true; more;) {
        uint32_t texels[TXS_WIDTHS][TXS_LOADS][4];
        EACH_PIECE (kind, n)
            load_piece(&texels[kind][n * form.grip], &w->pieces[next[kind] + n], width_of(kind),
                       held, form);
        EACH_PIECE (kind, n)
            scatter_piece(&texels[kind][n * form.grip], &w->pieces[next[kind] + n], width_of(kind),
                          held, form);
        more = false;
        UNROLLED (int kind = 0; kind < TXS_WIDTHS; kind++) {
            next[kind] += held->shares * batch_of(kind, form);
            more |= next[kind] < w->ends[kind];
        }
    }
}

DEVICE void gather_piece(uint32_t texel[][4], const txs_piece *piece, int width,
                         const held_records *held, kernel_form form) {
    EACH_CHANNEL (c) {
        const uint32_t at = piece->at[c];
        if (piece->direct >> c & 1) {
            EACH_HELD (r) texel[r][c] = *shared_word(held->image[r] + at);
            continue;
        }
        EACH_HELD (r) {
            uint32_t word = 0;
            UNROLLED (int k = 0; k < 4 && form.grain == 1; k++)
                word |= (uint32_t)*shared_at(held->image[r] + byte_of(at, k)) << (8 * k);
            texel[r][c] = word & piece->mask[c];
        }
    }
}

/* Stores some bytes of a texel. Only a byte that another bit-field shares has to be read. */
DEVICE void store_part(const uint32_t *texel, const txs_piece *piece, int width, txs_cell cell,
                       kernel_form form) {
    const txs_plane plane = plane_of(piece, width);
    EACH_CHANNEL (c) {
        const uint32_t mask = piece->mask[c], owned = piece->owned >> (4 * c) & 0xF;
        if (!mask) continue;
        if (owned == 0xF || form.grain == 4) {
            txs_texel_store(&texel[c], plane, cell, 4 * c, 4);
            continue;
        }
        ROLLED (int k = 0; k < 4; k++) {
            if (!byte_of(mask, k)) continue;
            const unsigned char bits = (unsigned char)byte_of(texel[c], k);
            unsigned char byte = 0;
            if (!(owned >> k & 1)) txs_texel_load(&byte, plane, cell, 4 * c + k, 1);
            txs_move_bits(&byte, 0, &bits, 0, byte_of(mask, k));
            txs_texel_store(&byte, plane, cell, 4 * c + k, 1);
        }
    }
}

/* Stores the held records' images in their texels. */
DEVICE void store_window(const txs_window *w, const held_records *held, kernel_form form) {
    UNROLLED (int kind = 0; kind < TXS_WIDTHS; kind++) {
        const int width = width_of(kind);
        ROLLED (uint32_t n = first_piece(w, kind) + held->share; n < w->ends[kind];
                n += held->shares) {
            const txs_piece *piece = &w->pieces[n];
            uint32_t texel[TXS_LOADS][4];
            gather_piece(texel, piece, width, held, form);
            if (piece->owned == (1U << width) - 1) {
                EACH_HELD (r)
                    txs_texel_store(texel[r], plane_of(piece, width), held->cell[r], 0, width);
            } else {
                EACH_HELD (r) store_part(texel[r], piece, width, held->cell[r], form);
            }
        }
    }
}

#endif
