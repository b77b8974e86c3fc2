#include "src/cuda/moves.h"

#include "codecs/indices.h"
#include "src/cuda/cuda.h"
#include "src/cuda/kernels.h"

enum { STRAY_SHARE = 4 }; /* past one stray in this many, tiles save no time */

static uint64_t handle_of(const txs_mirror_side *side, size_t plane) {
    return side->store ? txs_arrays_handles(side->store, side->box.origin[3])[plane]
                       : side->surface;
}

/* Takes a launch's passes from the planes that start at `*plane`, and moves that past them. Work
 * in place takes a whole stack in a pass, and a copy two rows. */
static txs_passes take_passes(const txs_plan *plan, size_t *plane, size_t end,
                              const txs_mirror_side *to, const txs_mirror_side *from) {
    const bool in_place = to == from;
    txs_passes passes = {.count = 0};
    for (int last_width = 0; *plane < end; last_width = plan->planes[(*plane)++].width) {
        const txs_plan_plane *p = &plan->planes[*plane];
        if (in_place ? p->row : p->row % 2) continue;
        if (p->width != 4 || last_width != 8) {
            if (passes.count == TXS_PASSES) break;
            passes.items[passes.count++] = (txs_texel_pass){
                .offset = (uint32_t)p->offset, .row = (uint8_t)p->row, .rows = (uint8_t)p->rows};
        }
        const unsigned kind = txs_log2_up((size_t)(TXS_CHUNK / p->width));
        txs_texel_pass *pass = &passes.items[passes.count - 1];
        pass->has[kind] = true;
        pass->to[kind] = handle_of(to, *plane);
        pass->from[kind] = handle_of(from, *plane);
    }
    return passes;
}

static txs_passes take_own_passes(const txs_store *store, size_t *plane) {
    const txs_mirror_side own = {.store = store};
    return take_passes(&store->plan, plane, store->plan.plane_count, &own, &own);
}

/* ---- Copies ---- */

static txs_status mirror_box(const txs_plan *plan, size_t plane, size_t end,
                             const txs_mirror_side *to, const txs_mirror_side *from,
                             txs_stream stream) {
    txs_mirror_args args = {.source = from->placing, .paired = plan->planes[plane].rows > 1};
    const txs_dim3 grid = txs_tiling_mirror(&to->placing, to->rank, &to->box, &args);
    for (int a = 0; a < 3; a++) {
        const int axis = a < 2 ? a : txs_tiling_third_axis(to->rank);
        args.shift[a] = from->box.origin[axis] - to->box.origin[axis];
    }
    while (plane < end) {
        args.passes = take_passes(plan, &plane, end, to, from);
        TXS_TRY(txs_kernel_launch_list(TXS_KERNEL_mirror, grid, TXS_BLOCK, &args, stream));
    }
    return TXS_OK;
}

txs_status txs_moves_mirror(const txs_plan *plan, size_t first, size_t count, txs_mirror_side to,
                            txs_mirror_side from, txs_stream stream) {
    const txs_region target = to.box, source = from.box;
    size_t at[TXS_AXES] = {0}, step[TXS_AXES];
    txs_tiling_limit(to.rank, &target, plan->stored_size, 1, step);
    do {
        to.box = txs_region_cut(&target, at, step);
        from.box = txs_region_cut(&source, at, step);
        TXS_TRY(mirror_box(plan, first, first + count, &to, &from, stream));
    } while (txs_region_advance(&target, at, step));
    return TXS_OK;
}

/* ---- Indices ---- */

static txs_status launch_tiles(txs_list_kernel kernel, size_t tiles, size_t layers, void *args,
                               txs_stream stream) {
    return txs_kernel_launch_list(kernel, (txs_dim3){(unsigned)tiles, (unsigned)layers, 1},
                                  TXS_TILE_THREADS, args, stream);
}

/* The memory holds the findings and the bitmap, which start as zero, and then the strays. */
txs_status txs_moves_check(const txs_store *store, txs_job *job, txs_index_rule rule,
                           txs_fault *fault) {
    txs_indexing *indexing = &job->indexing;
    txs_check_args args = {.indices = indexing->indices,
                           .limit = txs_shape_layer_records(store->shape)};
    const size_t tiles = txs_divide_up(args.indices.count, TXS_TILE);
    /* A tile of stacked planes does not fit the cache while a block takes one row after another. */
    const bool lists = rule == TXS_AN_ORDER && fault && store->plan.planes[0].rows == 1;
    size_t words = 0;
    if (rule != TXS_IN_RANGE) {
        args.table_bits = txs_index_table_bits(args.indices.count, args.limit);
        words = args.table_bits ? (size_t)2 << args.table_bits
                                : txs_divide_up(args.limit, TXS_TILE) * TXS_TILE_WORDS;
    }
    const size_t warps = lists ? tiles * (TXS_TILE_THREADS / TXS_WARP) : 0;
    const size_t zeroed = sizeof(txs_findings) + (words + warps) * sizeof(uint32_t);
    if (lists) args.room = txs_min(args.indices.count / STRAY_SHARE, UINT32_MAX - TXS_TILE);
    TXS_TRY(txs_block_create(store->device, TXS_BLOCK_SCRATCH,
                             zeroed + args.room * sizeof *args.strays, job->stream,
                             &indexing->findings));
    txs_findings *findings = indexing->findings.data;
    uint32_t *bitmap = (uint32_t *)(findings + 1);
    args.seen = words ? bitmap : NULL;
    args.stray_count = lists ? &findings->strays : NULL;
    args.first_strays = bitmap + words;
    args.strays = (uint64_t *)(bitmap + words + warps);
    args.faults[0] = &findings->fault;
    if (!fault) {
        if (!indexing->gate) indexing->gate = &findings->fault;
        args.faults[0] = indexing->gate;
        txs_arrays *told = txs_arrays_of(indexing->answerable ? indexing->answerable : store);
        args.faults[1] = &told->view_data->fault;
        told->may_fault = true;
    }
    TXS_TRY(TXS_CUDA(cudaMemsetAsync, findings, 0, zeroed, job->stream));
    TXS_TRY(launch_tiles(TXS_KERNEL_check, tiles, 1, &args, job->stream));
    if (!fault) return TXS_OK;

    txs_findings found;
    TXS_TRY(txs_cuda_copy(store->device, &found, findings, sizeof found, job->stream, true));
    *fault = found.fault;
    if (lists && found.strays <= args.room)
        indexing->strays =
            (txs_strays){true, txs_indices_64(args.strays, found.strays), args.first_strays};
    return TXS_OK;
}

txs_status txs_moves_shuffle(const txs_store *store, const txs_job *order, const void *strays) {
    txs_shuffle_args args = {.placing = txs_arrays_placing(store),
                             .order = order->indexing.indices,
                             .first_strays = order->indexing.strays.first,
                             .strays = strays,
                             .stray_count = order->indexing.strays.indices.count,
                             .stored_size = (uint32_t)store->plan.stored_size};
    for (size_t plane = 0; plane < store->plan.plane_count;) {
        args.passes = take_own_passes(store, &plane);
        TXS_TRY(launch_tiles(TXS_KERNEL_shuffle, txs_divide_up(order->count, TXS_TILE),
                             store->shape.layers, &args, order->stream));
    }
    return TXS_OK;
}

/* ---- Masks ---- */

static txs_status run_compaction(const txs_store *store, txs_compact_args *args,
                                 const txs_block *memory, txs_stream stream) {
    const size_t blocks = args->tiles * store->shape.layers;
    TXS_TRY(TXS_CUDA(cudaMemsetAsync, memory->data, 0, memory->size, stream));
    TXS_TRY(txs_kernel_launch_list(
        TXS_KERNEL_tally,
        (txs_dim3){(unsigned)txs_divide_up(args->tiles, TXS_BLOCK / TXS_WARP), 1, 1}, TXS_BLOCK,
        args, stream));
    for (size_t plane = 0; plane < store->plan.plane_count;) {
        if (plane)
            TXS_TRY(TXS_CUDA(cudaMemsetAsync, args->started, 0, (1 + blocks) * sizeof(uint32_t),
                             stream));
        args->passes = take_own_passes(store, &plane);
        TXS_TRY(launch_tiles(TXS_KERNEL_compact, blocks, 1, args, stream));
    }
    return TXS_OK;
}

txs_status txs_moves_compact(const txs_store *store, const unsigned char *mask, txs_stream stream,
                             size_t *kept) {
    const unsigned row_bits = txs_log2_up((size_t)store->plan.planes[0].rows);
    const uint32_t tile_records = ((uint32_t)TXS_TILE >> row_bits) - TXS_WARP;
    const size_t tiles = txs_divide_up(store->shape.width, tile_records);
    const size_t groups = txs_divide_up(tiles, TXS_MASK_GROUP);
    const size_t words = tiles + 1 + tiles * store->shape.layers;
    txs_block memory;
    TXS_TRY(txs_block_create(store->device, TXS_BLOCK_SCRATCH,
                             (1 + groups) * sizeof(uint64_t) + words * sizeof(uint32_t), stream,
                             &memory));
    txs_compact_args args = {.placing = txs_arrays_placing(store),
                             .mask = mask,
                             .count = store->shape.width,
                             .row_bits = row_bits,
                             .tile_records = tile_records,
                             .tiles = (uint32_t)tiles,
                             .kept = memory.data};
    args.group_counts = args.kept + 1;
    args.tile_counts = (uint32_t *)(args.group_counts + groups);
    args.started = args.tile_counts + tiles;
    args.progress = args.started + 1;
    txs_status status = run_compaction(store, &args, &memory, stream);
    if (status == TXS_OK)
        status = txs_cuda_copy(store->device, kept, args.kept, sizeof *kept, stream, true);
    txs_block_free(&memory, stream);
    return status;
}
