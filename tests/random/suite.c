#include "tests/random/suite.h"

#include "tests/random/trial.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HOST_COUNT = 42, GPU_COUNT = 8, LARGEST_BATCH = 16 };

/* How a batch's process ends, besides in success or failure. */
enum { EXIT_REFUSED = 76, EXIT_SKIPPED = 77 };

typedef struct setup {
    const char *name;
    const toolchain *compilers;
    bool cxx, dwarf4, ptx;
} setup;

/* Batches take these in turn. A kernel's types are read as C++, by nvcc's usual host compiler. */
static const setup host_setups[] = {{"gcc-dwarf5", .compilers = &toolchains[0]},
                                    {"clang-dwarf4", &toolchains[1], .dwarf4 = true},
                                    {"gcc-dwarf4", &toolchains[0], .dwarf4 = true},
                                    {"clang-dwarf5", .compilers = &toolchains[1]},
                                    {"g++-dwarf5", &toolchains[0], .cxx = true},
                                    {"clang++-dwarf5", &toolchains[1], .cxx = true},
                                    {"ptx", &toolchains[0], .cxx = true, .ptx = true}};
static const setup gpu_setups[] = {{"nvcc", &toolchains[0], .cxx = true}};

static uint64_t first_seed, type_count, batch_size, batch;
static bool refused;
static const setup *setups[TXS_LENGTH(host_setups)];
static size_t setup_count;

void trial_fail(const trial *t, const char *problem) {
    printf("\n%s\n%s\nOptions:%s\nTo repeat: TEXELSTORE_RANDOM_FIRST=%" PRIu64
           " TEXELSTORE_RANDOM_COUNT=1 TEXELSTORE_RANDOM_SETUP=%s\n",
           problem, t->type.header, t->type.options, t->seed, t->setup);
    fflush(stdout);
    ck_abort_msg("seed %" PRIu64 ", %s: %.200s", t->seed, t->setup, problem);
    abort();
}

outcome trial_succeed(const trial *t, outcome result) {
    if (result.status) trial_fail(t, text("%.3000s", result.err));
    return result;
}

const char *trial_nvcc(void) {
    const char *nvcc = getenv("NVCC");
    return nvcc && *nvcc ? nvcc : "nvcc";
}

/* A codec that is simply wrong would be refused in the same words, but by the host compiler too. */
bool trial_is_refused(const trial *t, outcome by_nvcc) {
    if (!by_nvcc.status || !strstr(by_nvcc.err, "nvcc lays the record out")) return false;
    trial_succeed(t, RUN(toolchains[0].cxx, "-x", "c++", "-fsyntax-only", "-I",
                         source_path("include"), text("%s_txs.h", t->type.name)));
    printf("%s is refused: nvcc lays it out differently\n", t->type.name);
    return true;
}

static void read_type(trial *t, const setup *s) {
    const char *r = t->type.name;
    const char *subject = text("%s.h %s --lang %s%s", r, r, s->cxx ? "c++" : "c", t->type.options);
    write_text(text("%s.h", r), t->type.header);
    t->plan = trial_succeed(t, run(split(tool_path(), text("plan %s --json", subject))));
    trial_succeed(t, run(split(tool_path(), text("gen %s --name %s -o %s_txs.h", subject, r, r))));
    t->codec = read_file(text("%s_txs.h", r), NULL);
}

/* Inlining takes most of a host compiler's time, so only the first few batches have it. */
static outcome compile_witnesses(const trial *trials, size_t count, const setup *s, bool optimise) {
    FILE *out = fopen("witnesses.c", "w");
    ck_assert_ptr_nonnull(out);
    fputs("#include \"tests/random/compiled.h\"\n", out);
    for (size_t i = 0; i < count; i++) trial_write(&trials[i], out);
    ck_assert_int_eq(fclose(out), 0);

    const char *top = text("-I%s", source_path("")),
               *include = text("-I%s", source_path("include"));
    const char *library = text("%s.so", trials->type.name);
    if (runner_on_gpu())
        return RUN(trial_nvcc(), "-x", "cu", "-arch=native", "-shared", "--compiler-options=-fPIC",
                   top, include, "witnesses.c", "-o", library);
    return RUN(s->cxx ? s->compilers->cxx : s->compilers->c, "-x", s->cxx ? "c++" : "c", "-shared",
               "-fPIC", "-Wall", "-Wextra", "-Werror", optimise ? "-O1" : "-Dalways_inline=unused",
               top, include, "witnesses.c", "-o", library);
}

/* The tool asks for DWARF 5 after the user's flags, so only a compiler can overrule it. */
static void choose_compilers(const setup *s) {
    write_text("dwarf4", "exec \"$@\" -gdwarf-4\n");
    setenv("CC", text("%s%s", s->dwarf4 ? "sh dwarf4 " : "", s->compilers->c), 1);
    setenv("CXX", s->cxx ? s->compilers->cxx : "./absent", 1);
}

START_TEST(random_types_agree_with_the_compiler) {
    const size_t count = txs_min(batch_size, type_count - batch * batch_size);
    const setup *s = setups[batch % setup_count];
    choose_compilers(s);
    trial *trials = allocate(count * sizeof *trials);
    for (size_t i = 0; i < count; i++) {
        const uint64_t seed = first_seed + batch * batch_size + i;
        trials[i] = (trial){.seed = seed, .setup = s->name, .type = random_type_draw(seed)};
        read_type(&trials[i], s);
        trial_choose_accessors(&trials[i]);
    }
    const bool optimise = batch == 0;
    outcome together = compile_witnesses(trials, count, s, optimise);
    if (runner_on_gpu() && together.status && strstr(together.err, MISPLACED)) {
        printf("%s moves only by scalars: nvcc misplaces a member\n", trials->type.name);
        trials->scalars_only = true;
        together = compile_witnesses(trials, count, s, optimise);
    }
    refused = runner_on_gpu() && trial_is_refused(trials, together);
    if (refused) return;
    for (size_t i = 0; together.status && i < count; i++)
        trial_succeed(&trials[i], compile_witnesses(&trials[i], 1, s, optimise));
    expect_success(together);

    void *library = dlopen(text("./%s.so", trials->type.name), RTLD_NOW);
    ck_assert_msg(library, "%s", dlerror());
    for (trial *t = trials; t < trials + count; t++) {
        t->witness = dlsym(library, text("%s_witness", t->type.name));
        ck_assert_ptr_nonnull(t->witness);
        trial_check(t);
        if (s->ptx) trial_check_placement(t);
    }
    printf("%zu types agree under %s, from seed %" PRIu64 "\n", count, s->name, trials->seed);
    fflush(stdout);
}
END_TEST

static Suite *build(void) {
    Suite *suite = suite_create("random types");
    tcase_add_test(harness_case(suite, "batch"), random_types_agree_with_the_compiler);
    return suite;
}

static void find_setups(const setup *all, size_t count) {
    const char *wanted = getenv("TEXELSTORE_RANDOM_SETUP");
    for (const setup *s = all; s < all + count; s++) {
        const char *found = wanted ? strstr(s->name, wanted) : s->name;
        const bool matches = found && (found == s->name || found[-1] == '-');
        if (matches && is_installed(s->compilers->cxx) && (!s->ptx || is_installed(trial_nvcc())))
            setups[setup_count++] = s;
    }
}

typedef struct tally {
    uint64_t running, agreed, refused, skipped, failed;
} tally;

static void await_batch(tally *batches) {
    int ending = 0;
    const int status = wait(&ending) > 0 && WIFEXITED(ending) ? WEXITSTATUS(ending) : EXIT_FAILURE;
    batches->running--;
    ++*(status == EXIT_SUCCESS   ? &batches->agreed
        : status == EXIT_REFUSED ? &batches->refused
        : status == EXIT_SKIPPED ? &batches->skipped
                                 : &batches->failed);
}

/* Each batch has a process, which parts before CUDA starts. A kernel's fault ends all use of the
 * GPU in its process, so there a batch is one type. */
int random_run(int device) {
    const bool on_host = device == TXS_DEVICE_HOST;
    find_setups(on_host ? host_setups : gpu_setups,
                on_host ? TXS_LENGTH(host_setups) : TXS_LENGTH(gpu_setups));
    first_seed = runner_setting("TEXELSTORE_RANDOM_FIRST", 0);
    type_count = runner_setting("TEXELSTORE_RANDOM_COUNT", on_host ? HOST_COUNT : GPU_COUNT);
    const uint64_t job_count = runner_setting("TEXELSTORE_RANDOM_JOBS", on_host ? 1 : GPU_COUNT);
    if (!setup_count || !type_count || !job_count) {
        puts("FAIL: there must be a type, a job, and a setup whose compiler is installed");
        return EXIT_FAILURE;
    }
    batch_size = txs_min(txs_divide_up(type_count, txs_max(setup_count, job_count)),
                         on_host ? LARGEST_BATCH : 1);

    tally batches = {0};
    for (; batch * batch_size < type_count && !batches.skipped; batch++) {
        const pid_t child = fork();
        if (child == 0) {
            const int status = runner_run(device, build);
            return status == EXIT_SUCCESS && refused ? EXIT_REFUSED : status;
        }
        ++*(child < 0 ? &batches.failed : &batches.running);
        if (batches.running == job_count) await_batch(&batches);
    }
    while (batches.running) await_batch(&batches);
    if (batches.skipped == batch) return EXIT_SKIPPED;
    printf("%s: %" PRIu64 " agree, %" PRIu64 " are refused, %" PRIu64 " fail\n",
           on_host ? "batches" : "types", batches.agreed, batches.refused,
           batches.failed + batches.skipped);
    return batches.failed || batches.skipped ? EXIT_FAILURE : EXIT_SUCCESS;
}
