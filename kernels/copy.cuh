/* Import and export: between a buffer that the GPU can reach, and a store. */
#ifndef TXS_COPY_CUH
#define TXS_COPY_CUH

#include "codecs/indices.h"
#include "kernels/convert.cuh"

#include <cuda_pipeline_primitives.h>

/* An aligned 16 bytes of the buffer, and where shared memory holds them. */
typedef struct linear_chunk {
    unsigned char *global;
    uint32_t shared;
    int offset;    /* from the start of its run; the first chunk may begin before the run */
    int low, high; /* the bytes of the run that are in the box */
} linear_chunk;

typedef struct tile_run {
    uint64_t address;
    uint32_t shared;
} tile_run;

typedef struct copy_block {
    const txs_copy_args *args;
    const txs_pane *given; /* among the arguments */
    const txs_pane *pane;  /* that, or a copy of it */
    block_tile tile;
    uint32_t shared; /* where the tile begins */
} copy_block;

#define PANE_TABLE(pane, type, table) ((const type *)((const char *)(pane) + (pane)->table))

DEVICE copy_block find_block(const txs_copy_args *a, kernel_form form) {
    const bool has_panes = form.grip == 1;
    const block_tile tile = find_tile(&a->tiling, form.source, has_panes);
    const txs_pane *pane =
        (const txs_pane *)((const char *)a + (has_panes ? a->starts[tile.pane] : sizeof *a));
    copy_block b = {a, pane, pane, tile, shared_start() + (has_panes ? a->pane_room : 0)};
    b.tile.address += pane->address;
    return b;
}

/* The cache that serves a kernel's arguments is too small for the panes of a multiprocessor's
 * blocks, so each block takes its own into shared memory. */
DEVICE void share_pane(copy_block *b, kernel_form form) {
    if (form.grip != 1) return;
    const uint16_t *starts = &b->args->starts[b->tile.pane];
    ROLLED (uint32_t at = threadIdx.x * sizeof(uint2); starts[0] + at < starts[1];
            at += TXS_BLOCK * sizeof(uint2))
        *shared_double(shared_start() + at) = *(const uint2 *)((const char *)b->given + at);
    __syncthreads();
    b->pane = (const txs_pane *)shared_chunks;
}

DEVICE piece_ref pieces_of(const copy_block *b) {
    const piece_ref table = {(const txs_piece *)(b->pane + 1),
                             PANE_TABLE(b->pane, txs_lacing, lacings)};
    return table;
}

/* The index for a place in the tile. One outside the box takes the nearest that is in it. */
DEVICE uint64_t index_in_tile(const copy_block *b, uint32_t x) {
    return txs_index_at(b->args->indices,
                        b->tile.origin[0] + min(max(x, b->tile.low[0]), b->tile.high[0] - 1));
}

/* `x` is the first record of the run. In an indexed buffer, each record is a run. */
DEVICE tile_run find_run(const copy_block *b, uint32_t x, uint32_t y, uint32_t z,
                         kernel_form form) {
    const uint64_t *pitch = b->args->tiling.pitch;
    const uint64_t along =
        form.indexed == INDEXED_BUFFER ? index_in_tile(b, x) - b->tile.origin[0] : x;
    const tile_run run = {b->tile.address + along * pitch[0] + y * pitch[1] + z * pitch[2],
                          b->shared +
                              (z << b->args->tiling.tile_bits[1] | y) * b->pane->runs.row_pitch +
                              (x >> b->pane->runs.run_bits) * b->pane->runs.run_pitch};
    return run;
}

/* A team's way along a row of the tile. */
typedef struct row_walk {
    tile_run run;
    uint32_t x, end;
} row_walk;

DEVICE row_walk start_walk(const copy_block *b, uint32_t row, kernel_form form) {
    const txs_runs *runs = &b->pane->runs;
    const uint32_t y_bits = b->args->tiling.tile_bits[1], y = low_bits(row, y_bits),
                   z = row >> y_bits;
    const uint32_t x = low_bits(threadIdx.x, runs->crew_bits) >> runs->team_bits << runs->run_bits;
    const row_walk walk = {find_run(b, x, y, z, form), x,
                           row_in_box(&b->tile, y, z) ? b->tile.high[0] : 0};
    return walk;
}

/* Finding a run costs several times what moving a chunk does, and stepping to one little. */
DEVICE void next_run(const copy_block *b, uint32_t row, row_walk *walk, kernel_form form) {
    const txs_runs *runs = &b->pane->runs;
    const uint32_t teams = 1U << (runs->crew_bits - runs->team_bits),
                   records = teams << runs->run_bits;
    walk->x += records;
    walk->run.address += records * b->args->tiling.pitch[0];
    walk->run.shared += teams * runs->run_pitch;
    if (form.indexed == INDEXED_BUFFER) walk->run = find_run(b, walk->x, 0, row, form);
}

/* This thread's first chunk of a run. */
DEVICE linear_chunk find_chunk(const copy_block *b, const row_walk *walk) {
    const txs_runs *runs = &b->pane->runs;
    const uint32_t within = low_bits(threadIdx.x, runs->team_bits) * TXS_CHUNK,
                   size = b->pane->window.size;
    linear_chunk chunk;
    chunk.offset = (int)within - (int)(walk->run.address % TXS_CHUNK);
    chunk.global = (unsigned char *)walk->run.address + chunk.offset;
    chunk.shared = walk->run.shared + within;
    chunk.low = max((int)(b->tile.low[0] - walk->x), 0) * (int)size;
    chunk.high = (int)(min(walk->end - walk->x, 1U << runs->run_bits) * size);
    return chunk;
}

DEVICE void next_chunk(const copy_block *b, linear_chunk *chunk) {
    const int step = TXS_CHUNK << b->pane->runs.team_bits;
    chunk->offset += step;
    chunk->global += step;
    chunk->shared += step;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name of a variable */
#define EACH_CHUNK(chunk)                                                                          \
    ROLLED (uint32_t row = threadIdx.x >> b->pane->runs.crew_bits; row < b->pane->runs.rows;       \
            row += TXS_BLOCK >> b->pane->runs.crew_bits)                                           \
        ROLLED (row_walk walk = start_walk(b, row, form); walk.x < walk.end;                       \
                next_run(b, row, &walk, form))                                                     \
            ROLLED (linear_chunk chunk = find_chunk(b, &walk); chunk.offset < chunk.high;          \
                    next_chunk(b, &chunk))
/* NOLINTEND(bugprone-macro-parentheses) */

DEVICE bool all_in_box(const linear_chunk *c, int from, int size) {
    return c->offset + from >= c->low && c->offset + from + size <= c->high;
}

DEVICE bool any_in_box(const linear_chunk *c, int from, int size) {
    return max(c->offset + from, c->low) < min(c->offset + from + size, c->high);
}

/* The rows of a grid's tile seldom start on a cache line, so it pays to fetch their neighbours. */
DEVICE void start_read(const linear_chunk *c, bool prefetch) {
#if __CUDA_ARCH__ >= 800
    if (prefetch) {
        asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;" ::"r"(c->shared),
                     "l"(c->global)
                     : "memory");
        return;
    }
#endif
    (void)prefetch;
    __pipeline_memcpy_async(shared_at(c->shared), c->global, TXS_CHUNK);
}

DEVICE void read_chunk(const copy_block *b, const linear_chunk *c, kernel_form form) {
    if (all_in_box(c, 0, TXS_CHUNK)) {
        start_read(c, b->pane->prefetch);
        return;
    }
    if (!any_in_box(c, 0, TXS_CHUNK)) return;
    UNROLLED (int word = 0; word < TXS_CHUNK; word += 4) {
        if (all_in_box(c, word, 4)) {
            __pipeline_memcpy_async(shared_at(c->shared + word), c->global + word, 4);
        } else if (form.grain == 1 && any_in_box(c, word, 4)) {
            UNROLLED (int k = word; k < word + 4; k++)
                if (all_in_box(c, k, 1)) *shared_at(c->shared + k) = __ldg(c->global + k);
        }
    }
}

/* The bits to write of one word of a chunk. The pattern follows the tile in shared memory. */
DEVICE uint32_t bits_to_write(const copy_block *b, const linear_chunk *c, int word,
                              kernel_form form) {
    const bool masked = form.grain == 1 && b->pane->mode == TXS_COPY_MASKED;
    const uint32_t pattern = b->shared + b->pane->runs.tile_bytes + c->offset + word;
    if (all_in_box(c, word, 4) && (!masked || pattern % 4 == 0))
        return masked ? *shared_word(pattern) : ~0U;
    if (form.grain == 4 || !any_in_box(c, word, 4)) return 0;
    uint32_t bits = 0;
    ROLLED (int k = 0; k < 4; k++)
        if (all_in_box(c, word + k, 1))
            bits |= (masked ? *shared_at(pattern + k) : 0xFFU) << (8 * k);
    return bits;
}

DEVICE void write_chunk(const copy_block *b, const linear_chunk *c, kernel_form form) {
    __builtin_assume(__isGlobal(c->global));
    uint32_t bits[4] = {~0U, ~0U, ~0U, ~0U};
    if ((form.grain == 1 && b->pane->mode == TXS_COPY_MASKED) || !all_in_box(c, 0, TXS_CHUNK)) {
        if (!any_in_box(c, 0, TXS_CHUNK)) return;
        UNROLLED (int w = 0; w < 4; w++) bits[w] = bits_to_write(b, c, 4 * w, form);
    }
    if ((bits[0] & bits[1] & bits[2] & bits[3]) == ~0U) {
        *(uint4 *)c->global = *(const uint4 *)shared_at(c->shared);
        return;
    }
    UNROLLED (int w = 0; w < 4; w++) {
        if (bits[w] == ~0U) {
            ((uint32_t *)c->global)[w] = *shared_word(c->shared + 4 * w);
            continue;
        }
        ROLLED (int k = 0; form.grain == 1 && k < 4 && bits[w] >> (8 * k); k++) {
            const uint32_t mask = byte_of(bits[w], k), at = 4 * w + k;
            if (mask == 0xFF)
                c->global[at] = *shared_at(c->shared + at);
            else if (mask)
                txs_move_bits(c->global, at, shared_at(c->shared), at, mask);
        }
    }
}

DEVICE txs_cell indexed_cell(const copy_block *b, uint32_t x, kernel_form form) {
    const txs_placing *p = &b->args->tiling.placing;
    const uint64_t index = index_in_tile(b, x);
    if (p->is_list) return place_cell(p, form.source, index, 0, (uint32_t)b->tile.origin[2]);
    const uint32_t row = (uint32_t)(index / b->args->width);
    return place_cell(p, form.source, index - (uint64_t)row * b->args->width, row % b->args->height,
                      (uint32_t)b->tile.origin[2] + row / b->args->height);
}

DEVICE held_records hold_records(const copy_block *b, kernel_form form) {
    const thread_slot s = find_slot(&b->args->tiling, &b->tile, form.source, threadIdx.x);
    held_records held;
    EACH_HELD (r) {
        const uint32_t x = s.at[0] + (r << b->args->tiling.turn_bits);
        const uint32_t within = low_bits(x, b->pane->runs.run_bits);
        const tile_run run = find_run(b, x - within, s.at[1], s.at[2], form);
        held.cell[r] = cell_in_turn(&s, r);
        if (form.indexed == INDEXED_STORE) {
            const bool valid = held.cell[r].valid;
            held.cell[r] = indexed_cell(b, x, form);
            held.cell[r].valid = valid;
        }
        held.image[r] =
            pinned(run.shared + (uint32_t)run.address % TXS_CHUNK + within * b->pane->window.size);
    }
    return held;
}

DEVICE void share_pattern(const copy_block *b) {
    if (threadIdx.x * 4 < b->pane->window.size)
        *shared_word(b->shared + b->pane->runs.tile_bytes + threadIdx.x * 4) =
            PANE_TABLE(b->pane, uint32_t, pattern)[threadIdx.x];
}

/* The images now hold codes, so the rare values that did not fit are read from the buffer again. */
DEVICE void report_misfits(const txs_copy_args *a, kernel_form form) {
    const copy_block b = find_block(a, form);
    const txs_conversion *runs = PANE_TABLE(b.pane, txs_conversion, conversions);
    const thread_slot s = find_slot(&a->tiling, &b.tile, form.source, threadIdx.x);
    ROLLED (uint32_t turn = s.first; turn < s.first + s.turns; turn++) {
        const uint32_t along = turn << a->tiling.turn_bits;
        const uint64_t record =
            find_run(&b, s.at[0] + along, s.at[1], s.at[2], form).address - b.pane->window.offset;
        size_t index = index_of(&a->reporting, &b.tile, &s) + b.pane->index + along;
        if (form.indexed == INDEXED_STORE)
            index += index_in_tile(&b, s.at[0]) - b.tile.origin[0] - s.at[0];
        ROLLED (uint32_t n = 0; n < b.pane->window.conversions[1]; n++)
            ROLLED (uint32_t k = 0; k < runs[n].count; k++)
                encode_from_buffer(&runs[n], k, record, index, &a->reporting);
    }
}

DEVICE bool convert_pane(const copy_block *b, const held_records *held, bool encode,
                         kernel_form form) {
    return !form.coded ||
           convert_window(&b->given->window, PANE_TABLE(b->given, txs_conversion, conversions),
                          held, encode, form);
}

DEVICE bool is_held_back(const txs_copy_args *a) {
    return a->gate && a->gate->kind != TXS_FAULT_NONE;
}

DEVICE void import_tile(const txs_copy_args *a, kernel_form form) {
    if (is_held_back(a)) return;
    copy_block block = find_block(a, form), *b = &block;
    if (!form.coded) share_pane(b, form); /* encoding has no instructions to spare for that */
    if (b->pane->mode == TXS_COPY_FILL)
        share_pattern(b); /* the tile is empty: this is every image */
    EACH_CHUNK (chunk) read_chunk(b, &chunk, form);
    __pipeline_commit();
    const held_records held = hold_records(b, form);
    __pipeline_wait_prior(0);
    __syncthreads();
    const bool fit = convert_pane(b, &held, true, form);
    store_window(&b->pane->window, pieces_of(b), &held, form);
    if (!fit) report_misfits(a, form);
}

DEVICE void export_tile(const txs_copy_args *a, kernel_form form) {
    if (form.indexed && is_held_back(a)) return;
    copy_block block = find_block(a, form), *b = &block;
    share_pane(b, form);
    const held_records held = hold_records(b, form);
    if (form.grain == 1 && b->pane->mode == TXS_COPY_MASKED) share_pattern(b);
    if (b->pane->mode == TXS_COPY_ZEROED) {
        ROLLED (uint32_t n = threadIdx.x; n < b->pane->runs.tile_bytes / TXS_CHUNK; n += TXS_BLOCK)
            *(uint4 *)shared_at(b->shared + n * TXS_CHUNK) = make_uint4(0, 0, 0, 0);
        __syncthreads();
    }
    load_window(&b->pane->window, pieces_of(b), &held, form);
    convert_pane(b, &held, false, form);
    __syncthreads();
    EACH_CHUNK (chunk) write_chunk(b, &chunk, form);
}

#endif
