/* A host store's memory: a block for each plane, in which a layer follows every `capacity` texels.
 */
#include "codecs/error.h"
#include "codecs/numbers.h"
#include "src/host/parts.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

enum { PAGE = 4096, HUGE_PAGE = 2 << 20, STAGGER = 5 * TXS_CACHE_LINE };

typedef struct plane_block {
    unsigned char *memory;
    size_t size;
} plane_block;

typedef struct host_store {
    plane_block *blocks;
    txs_items planes[];
} host_store;

const txs_items *txs_planes_of(const txs_store *store) {
    return ((const host_store *)store->state)->planes;
}

size_t txs_planes_place(const txs_store *store, const txs_region *region) {
    txs_numbering places = txs_shape_numbering(store->shape);
    places.first =
        txs_layer_slot(region->origin[3], store->rotation, store->shape.layers) * store->capacity;
    places.step[3] = 0;
    return txs_region_number(region, &places);
}

size_t txs_host_layers_in_a_row(const txs_store *store, size_t layer) {
    return store->shape.layers - txs_layer_slot(layer, store->rotation, store->shape.layers);
}

void txs_host_plane_buffer(const txs_store *store, size_t plane, const txs_region *box,
                           txs_region *region) {
    const txs_items texels = txs_planes_of(store)[plane];
    const txs_numbering places = txs_shape_numbering(store->shape);
    region->address = (uintptr_t)(texels.data + txs_planes_place(store, box) * texels.stride);
    for (int axis = 0; axis < TXS_AXES; axis++)
        region->pitch[axis] = (axis < 3 ? places.step[axis] : store->capacity) * texels.stride;
}

/* The advice covers every page that the block touches, or it would split a mapping that realloc
 * could otherwise move without a copy. */
void txs_host_advise(void *memory, size_t size) {
    const size_t lead = (uintptr_t)memory % PAGE;
    if (size >= HUGE_PAGE) (void)madvise((char *)memory - lead, lead + size, MADV_HUGEPAGE);
}

/* Large blocks all start at the same place in a page. Their planes are staggered, so that the
 * texels of one record fall in different cache sets. */
static size_t slack_for(size_t bytes) { return bytes < 16 * (size_t)PAGE ? TXS_CACHE_LINE : PAGE; }

static size_t plane_bytes(const txs_store *store, size_t plane, size_t capacity) {
    return capacity * store->shape.layers * (size_t)store->plan.planes[plane].width;
}

static size_t block_size(const txs_store *store, size_t plane, size_t capacity) {
    const size_t bytes = plane_bytes(store, plane, capacity);
    return bytes + slack_for(bytes);
}

static unsigned char *plane_start(const plane_block *block, size_t plane, size_t bytes) {
    return block->memory + (plane * STAGGER - (uintptr_t)block->memory) % slack_for(bytes);
}

static txs_status refuse(const txs_store *store, size_t capacity) {
    return TXS_FAIL(TXS_ERROR_MEMORY, "out of host memory for a store of %zu bytes",
                    txs_store_texel_bytes(store, capacity));
}

/* Linux weighs each block alone against memory and swap, and so would grant planes that cannot all
 * be filled. */
static txs_status check_room(const txs_store *store, size_t capacity) {
    struct sysinfo machine = {0};
    if (txs_store_texel_bytes(store, capacity) < HUGE_PAGE || sysinfo(&machine) != 0) return TXS_OK;
    const size_t room = (machine.totalram + machine.totalswap) * machine.mem_unit;
    return txs_store_texel_bytes(store, capacity) <= room ? TXS_OK : refuse(store, capacity);
}

/* Sets a plane's block to a size for `capacity`, and keeps its bytes at their offsets. */
static txs_status size_block(txs_store *store, size_t plane, size_t capacity) {
    host_store *host = store->state;
    plane_block *block = &host->blocks[plane];
    const size_t size = block_size(store, plane, capacity);
    const ptrdiff_t lead = block->memory ? host->planes[plane].data - block->memory : 0;
    unsigned char *memory = block->memory ? realloc(block->memory, size) : calloc(size, 1);
    if (!memory) return refuse(store, capacity);
    txs_store_count(store, (ptrdiff_t)size - (ptrdiff_t)block->size);
    txs_host_advise(memory, size);
    *block = (plane_block){memory, size};
    host->planes[plane] = (txs_items){memory + lead, (size_t)store->plan.planes[plane].width};
    return TXS_OK;
}

/* Fresh pages are zero at no cost. */
txs_status txs_planes_create(txs_store *store, txs_start start) {
    (void)start;
    const size_t count = store->plan.plane_count;
    host_store *host = calloc(1, sizeof *host + count * (sizeof(txs_items) + sizeof(plane_block)));
    if (!host) return TXS_NO_MEMORY("a store");
    store->state = host;
    host->blocks = (plane_block *)(host->planes + count);
    TXS_TRY(check_room(store, store->capacity));
    for (size_t i = 0; i < count; i++) {
        TXS_TRY(size_block(store, i, store->capacity));
        host->planes[i].data =
            plane_start(&host->blocks[i], i, plane_bytes(store, i, store->capacity));
    }
    return TXS_OK;
}

void txs_planes_destroy(txs_store *store) {
    host_store *host = store->state;
    for (size_t i = 0; i < store->plan.plane_count; i++) free(host->blocks[i].memory);
    free(host);
}

/* Moves a plane's layers to their places for `capacity`: first those that go down, from the first,
 * and then those that go up, from the last. */
static void space_layers(const txs_store *store, size_t plane, size_t capacity) {
    host_store *host = store->state;
    txs_items *texels = &host->planes[plane];
    unsigned char *start =
        plane_start(&host->blocks[plane], plane, plane_bytes(store, plane, capacity));
    const size_t layers = store->shape.layers;
    for (size_t n = 0; n < 2 * layers; n++) {
        const size_t slot = n < layers ? n : 2 * layers - 1 - n;
        unsigned char *to = start + slot * capacity * texels->stride;
        const unsigned char *from = texels->data + slot * store->capacity * texels->stride;
        if (n < layers ? to < from : to > from)
            memmove(to, from, store->shape.width * texels->stride);
    }
    texels->data = start;
}

/* Blocks grow before any layer moves, and shrink after, so a failure finds the records in place. A
 * block that cannot shrink stays as it is. */
txs_status txs_planes_reallocate(txs_store *store, size_t capacity, txs_stream stream) {
    (void)stream;
    const size_t count = store->plan.plane_count;
    txs_status status = check_room(store, capacity);
    for (size_t i = 0; i < count && status == TXS_OK && capacity > store->capacity; i++)
        status = size_block(store, i, capacity);
    if (status == TXS_OK) {
        for (size_t i = 0; i < count; i++) space_layers(store, i, capacity);
        store->capacity = capacity;
    }
    const host_store *host = store->state;
    for (size_t i = 0; i < count; i++)
        if (host->blocks[i].size != block_size(store, i, store->capacity))
            (void)size_block(store, i, store->capacity);
    return status;
}
