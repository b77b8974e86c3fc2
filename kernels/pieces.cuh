/* Between texels and records' images in shared memory, by table. */
#ifndef TXS_PIECES_CUH
#define TXS_PIECES_CUH

#include "kernels/tile.cuh"

/* The records that a thread is working on. Only the first `grip` entries are used. */
typedef struct held_records {
    txs_cell cell[TXS_MOST_GRIP];
    uint32_t image[TXS_MOST_GRIP];   /* in shared memory */
    uint64_t address[TXS_MOST_GRIP]; /* when the source is a buffer, */
    size_t index;                    /* of the last of them in the whole, */
    uint32_t alignment;              /* and what the records are aligned to */
} held_records;

/* A piece and its lacing; or tables of them. */
typedef struct piece_ref {
    const txs_piece *head;
    const txs_lacing *lacing;
} piece_ref;

DEVICE piece_ref piece_at(piece_ref table, uint32_t n) {
    const piece_ref piece = {table.head + n, table.lacing + n};
    return piece;
}

/* A loop must have a constant bound to unroll before inlining, and so keep arrays in registers. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are the names of variables */
#define EACH_CHANNEL(c)                                                                            \
    UNROLLED (int c = 0; (c) < 4; c++)                                                             \
        if (4 * (c) < width)
#define EACH_DOUBLE(c)                                                                             \
    UNROLLED (int c = 0; (c) < 4; (c) += 2)                                                        \
        if (4 * (c) < width)
#define EACH_HELD(r)                                                                               \
    UNROLLED (int r = 0; (r) < TXS_MOST_GRIP; r++)                                                 \
        if ((r) < form.grip)
#define EACH_PIECE(kind, n)                                                                        \
    UNROLLED (int kind = 0; (kind) < TXS_WIDTHS; kind++)                                           \
        UNROLLED (int n = 0; (n) < TXS_LOADS; n++)                                                 \
            if ((n) < batch_of(kind, form) && next[kind] + (n) < w->bounds[(kind) + 1])
/* NOLINTEND(bugprone-macro-parentheses) */

extern __shared__ uint4 shared_chunks[];

/* Addresses in shared memory are 32-bit numbers. */
DEVICE uint32_t shared_start(void) { return (uint32_t)__cvta_generic_to_shared(shared_chunks); }
DEVICE unsigned char *shared_at(uint32_t address) {
    return (unsigned char *)__cvta_shared_to_generic(address);
}
DEVICE uint16_t *shared_half(uint32_t address) { return (uint16_t *)shared_at(address); }
DEVICE uint32_t *shared_word(uint32_t address) { return (uint32_t *)shared_at(address); }
DEVICE uint2 *shared_double(uint32_t address) { return (uint2 *)shared_at(address); }

DEVICE uint32_t byte_of(uint32_t word, int k) { return word >> (8 * k) & 0xFF; }
DEVICE int width_of(int kind) { return TXS_CHUNK >> kind; }

DEVICE txs_plane plane_of(piece_ref piece, int width) {
    const bool stacks = width == TXS_CHUNK;
    return txs_plane_make(piece.head->handle, width, stacks ? (int)piece.head->row : 0,
                          stacks ? (int)piece.head->rows : 1);
}

/* Reads no byte past the end of a record, which may be the end of the buffer. */
DEVICE void load_from_buffer(uint32_t *texel, piece_ref piece, uint64_t record, uint32_t alignment,
                             kernel_form form) {
    const unsigned char *bytes = (const unsigned char *)(record + piece.head->handle * TXS_CHUNK);
    if (alignment == TXS_CHUNK) {
        const uint4 chunk = __ldg((const uint4 *)bytes);
        memcpy(texel, &chunk, sizeof chunk);
        return;
    }
    UNROLLED (int c = 0; c < 4; c++) {
        if (alignment >= 4 || form.grain == 4) {
            if (piece.lacing->mask[c]) texel[c] = __ldg((const uint32_t *)bytes + c);
            continue;
        }
        ROLLED (int k = 0; k < 4; k++)
            if (byte_of(piece.lacing->mask[c], k))
                texel[c] |= (uint32_t)__ldg(bytes + 4 * c + k) << (8 * k);
    }
}

DEVICE void load_piece(uint32_t texel[][4], piece_ref piece, int width, const held_records *held,
                       kernel_form form) {
    EACH_HELD (r) {
        if (form.source != TXS_SOURCE_BUFFER) {
            txs_cell cell = held->cell[r];
            cell.x =
                (int)pinned(cell.x); /* or every load's coordinates would be kept in registers */
            txs_texel_load(texel[r], plane_of(piece, width), cell, 0, width);
            continue;
        }
        memset(texel[r], 0, sizeof texel[r]);
        if (held->cell[r].valid)
            load_from_buffer(texel[r], piece, held->address[r], held->alignment, form);
    }
}

DEVICE void scatter_piece(const uint32_t texel[][4], piece_ref piece, int width,
                          const held_records *held, kernel_form form) {
    if (form.grain == 4 && width > 4 && piece.head->doubles) {
        EACH_DOUBLE (c)
            EACH_HELD (r)
                *shared_double(held->image[r] + byte_of(piece.head->first, c)) =
                    make_uint2(texel[r][c], texel[r][c + 1]);
        return;
    }
    EACH_CHANNEL (c) {
        const uint32_t first = byte_of(piece.head->first, c);
        if (piece.head->aligned >> c & 1) {
            EACH_HELD (r) *shared_word(held->image[r] + first) = texel[r][c];
            continue;
        }
        if (form.coded && piece.lacing->halves >> c & 1) {
            UNROLLED (int k = 0; k < 4; k += 2)
                if (byte_of(piece.lacing->mask[c], k))
                    EACH_HELD (r)
                        *shared_half(held->image[r] + byte_of(piece.lacing->at[c], k)) =
                            (uint16_t)(texel[r][c] >> (8 * k));
            continue;
        }
        if (form.grain == 4) continue;
        if (piece.lacing->whole >> c & 1) {
            EACH_HELD (r)
                UNROLLED (int k = 0; k < 4; k++)
                    shared_at(held->image[r] + first)[k] = (unsigned char)byte_of(texel[r][c], k);
            continue;
        }
        const uint32_t mask = piece.lacing->mask[c];
        UNROLLED (int k = 0; k < 4; k++) {
            if (!byte_of(mask, k)) continue;
            EACH_HELD (r)
                *shared_at(held->image[r] + byte_of(piece.lacing->at[c], k)) =
                    (unsigned char)byte_of(texel[r][c] & mask, k);
        }
    }
}

/* The pieces of one width that a thread takes in a pass. */
DEVICE int batch_of(int kind, kernel_form form) {
    if (kind == 0) return TXS_LOADS / form.grip;
    return form.source == TXS_SOURCE_BUFFER ? 0 : form.grip == 1 ? 2 : 1;
}

/* Fills the held records' images from their texels. Each pass starts all its loads, of every
 * width, before it waits for any of them. */
DEVICE void load_window(const txs_window *w, piece_ref pieces, const held_records *held,
                        kernel_form form) {
    uint32_t next[TXS_WIDTHS];
    UNROLLED (int kind = 0; kind < TXS_WIDTHS; kind++) next[kind] = w->bounds[kind];
    for (bool more = true; more;) {
        uint32_t texels[TXS_WIDTHS][TXS_MOST_GRIP][4];
        EACH_PIECE (kind, n)
            load_piece(&texels[kind][n * form.grip], piece_at(pieces, next[kind] + n),
                       width_of(kind), held, form);
        EACH_PIECE (kind, n)
            scatter_piece(&texels[kind][n * form.grip], piece_at(pieces, next[kind] + n),
                          width_of(kind), held, form);
        more = false;
        UNROLLED (int kind = 0; kind < TXS_WIDTHS; kind++) {
            next[kind] += batch_of(kind, form);
            more |= next[kind] < w->bounds[(kind) + 1];
        }
    }
}

DEVICE void gather_piece(uint32_t texel[][4], piece_ref piece, int width, const held_records *held,
                         kernel_form form) {
    if (form.grain == 4 && width > 4 && piece.head->doubles) {
        EACH_DOUBLE (c)
            EACH_HELD (r) {
                const uint2 two = *shared_double(held->image[r] + byte_of(piece.head->first, c));
                texel[r][c] = two.x;
                texel[r][c + 1] = two.y;
            }
        return;
    }
    EACH_CHANNEL (c) {
        const uint32_t first = byte_of(piece.head->first, c);
        if (piece.head->aligned >> c & 1) {
            EACH_HELD (r) texel[r][c] = *shared_word(held->image[r] + first);
            continue;
        }
        if (form.coded && piece.lacing->halves >> c & 1) {
            EACH_HELD (r)
                texel[r][c] =
                    (*shared_half(held->image[r] + byte_of(piece.lacing->at[c], 0)) |
                     (uint32_t)*shared_half(held->image[r] + byte_of(piece.lacing->at[c], 2))
                         << 16) &
                    piece.lacing->mask[c];
            continue;
        }
        EACH_HELD (r) {
            uint32_t word = 0;
            UNROLLED (int k = 0; k < 4 && form.grain == 1; k++)
                word |= (uint32_t)*shared_at(held->image[r] + byte_of(piece.lacing->at[c], k))
                        << (8 * k);
            texel[r][c] = word & piece.lacing->mask[c];
        }
    }
}

/* Stores some bytes of a texel. Only a byte that another bit-field shares has to be read. */
DEVICE void store_part(const uint32_t *texel, piece_ref piece, int width, txs_cell cell,
                       kernel_form form) {
    const txs_plane plane = plane_of(piece, width);
    EACH_CHANNEL (c) {
        const uint32_t mask = piece.lacing->mask[c], owned = piece.head->owned >> (4 * c) & 0xF;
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

DEVICE txs_cell cell_of_lane(txs_cell cell, int lane) {
    cell.x = __shfl_sync(~0U, cell.valid ? cell.x : -1, lane);
    cell.y = __shfl_sync(~0U, cell.y, lane);
    cell.z = __shfl_sync(~0U, cell.z, lane);
    cell.valid = true;
    return cell;
}

/* Two rows of a stack share a sector, and storing half a sector costs as much as a whole one. So
 * two lanes swap a texel, and then store one record's pair together, and then the other's. */
DEVICE void store_pair(piece_ref pieces, const held_records *held, kernel_form form) {
    uint32_t upper[TXS_MOST_GRIP][4], lower[TXS_MOST_GRIP][4];
    gather_piece(upper, piece_at(pieces, 0), TXS_CHUNK, held, form);
    gather_piece(lower, piece_at(pieces, 1), TXS_CHUNK, held, form);
    const bool odd = threadIdx.x & 4;
    txs_plane plane = plane_of(pieces, TXS_CHUNK);
    plane.row += odd;
    EACH_HELD (r) {
        uint32_t first[4], second[4];
        UNROLLED (int c = 0; c < 4; c++) {
            const uint32_t swapped = __shfl_xor_sync(~0U, odd ? upper[r][c] : lower[r][c], 4);
            first[c] = odd ? swapped : upper[r][c];
            second[c] = odd ? lower[r][c] : swapped;
        }
        txs_texel_store(first, plane, cell_of_lane(held->cell[r], (int)threadIdx.x & ~4), 0,
                        TXS_CHUNK);
        txs_texel_store(second, plane, cell_of_lane(held->cell[r], (int)threadIdx.x | 4), 0,
                        TXS_CHUNK);
    }
}

/* Stores the held records' images in their texels. */
DEVICE void store_window(const txs_window *w, piece_ref pieces, const held_records *held,
                         kernel_form form) {
    UNROLLED (int kind = 0; kind < TXS_WIDTHS; kind++) {
        const int width = width_of(kind);
        if (!batch_of(kind, form)) continue;
        ROLLED (uint32_t n = w->bounds[kind]; n < w->bounds[(kind) + 1]; n++) {
            const piece_ref piece = piece_at(pieces, n);
            if (kind == 0 && form.grip < TXS_LOADS && piece.head->paired) {
                store_pair(piece_at(pieces, n++), held, form);
                continue;
            }
            uint32_t texel[TXS_MOST_GRIP][4];
            gather_piece(texel, piece, width, held, form);
            if (piece.head->owned == (1U << width) - 1) {
                EACH_HELD (r)
                    txs_texel_store(texel[r], plane_of(piece, width), held->cell[r], 0, width);
            } else {
                EACH_HELD (r) store_part(texel[r], piece, width, held->cell[r], form);
            }
        }
    }
}

#endif
