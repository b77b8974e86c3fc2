#include "tests/mpi/faults.h"

#include "tests/hdf5/disk.h"
#include "tests/mpi/world.h"
#include "tests/store/ledger.h"

/* The other kinds are those of ledger_fault. */
enum { FILES = -1 };

/* Rank 0 has a save's draft and the terms that count. The last rank is like any other. */
enum { VICTIMS = 2 };

static int fault;

/* Two ranks have all the roles, so on other numbers only the last runs out of memory. */
void faults_add(TCase *tests, const TTest *test) {
    const int last = runner_on_gpu() && world_size == 2 ? LEDGER_CONTEXT : LEDGER_MEMORY;
    const int ways = VICTIMS * (last + 1 - FILES);
    tcase_add_loop_test(tests, test, world_size == 2 ? 0 : ways - 1, ways);
}

void faults_choose(int way) {
    fault = FILES + way / VICTIMS;
    world_victim = way % VICTIMS ? world_size - 1 : 0;
}

static void open_ledger(long step) {
    ledger_open(0);
    if (fault != FILES) ledger_fail((ledger_fault)fault, step, step);
}

static void assert_outcome(txs_status status, bool met, bool matters) {
    static const txs_status failures[] = {TXS_ERROR_FILE, TXS_ERROR_MEMORY, TXS_ERROR_DEVICE,
                                          TXS_ERROR_DEVICE};
    ck_assert_msg(world_all(status == TXS_OK) == (status == TXS_OK), "another rank failed alone");
    if (!met || (fault == FILES && !matters)) ASSERT_OK(status);
    if (status == TXS_OK && !matters) return;
    ASSERT_STATUS(status, failures[fault - FILES]);
    ASSERT_MESSAGE(rank_text(world_victim));
}

static size_t working_memory(void) {
    txs_memory_use use;
    ASSERT_OK(txs_device_memory(TXS_DEVICE_HOST, &use));
    return use.working;
}

/* A context that seems gone is not asked to unpin pages, and those would mislead later calls. */
static ledger release(const trial *t, long step) {
    open_ledger(fault == LEDGER_CONTEXT ? 0 : step);
    if (t->release) t->release();
    return ledger_close();
}

/* Returns whether the victim got as far as that step. Step 0 is a rehearsal, in which a GPU makes
 * the working memory that it keeps. */
static bool try_step(const trial *t, long step) {
    const long own = world_rank == world_victim ? step : 0;
    const size_t working = working_memory();
    disk_open(fault == FILES ? own : 0, false);
    open_ledger(own);
    const txs_status status = t->call();
    const ledger made = ledger_close();
    const disk d = disk_close();

    /* A GPU can do without some of what it asks for. */
    const bool matters = fault == FILES ? t->files == NEEDS_FILES && disk_failure_matters(d)
                                        : made.failed && !runner_on_gpu();
    const bool met = world_any(made.failed || d.failed);
    assert_outcome(status, met, world_any(matters));
    ck_assert_uint_eq(disk_count_drafts(), 0);
    ck_assert_pstr_eq(ledger_disturbance(), NULL);
    t->check(status, world_any(d.renamed));

    disk_open(0, false);
    const ledger freed = release(t, own - made.requests);
    const int descriptors = d.descriptors + disk_close().descriptors;
    const long blocks = made.blocks + freed.blocks;
    const long objects = fault == LEDGER_CONTEXT ? 0 : made.cuda_objects + freed.cuda_objects;
    ck_assert_pstr_eq(ledger_disturbance(), NULL);
    if (!step) return true;
    ck_assert_msg(!blocks && !objects && working_memory() == working,
                  "step %ld (%s) left %ld blocks, %ld CUDA objects and %td bytes", step,
                  made.failed ? made.failed : "no request", blocks, objects,
                  (ptrdiff_t)(working_memory() - working));
    if (!runner_on_gpu()) ck_assert_int_eq(descriptors, 0); /* the driver has its own */
    return world_any(met || freed.failed);
}

void faults_try(const trial *t) {
    long step = 0;
    while (try_step(t, step)) step++;
    ck_assert_int_eq(step > 1, fault != FILES || t->files != USES_NO_FILES);
    world_victim = NO_VICTIM;
}
