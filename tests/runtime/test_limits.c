/* Each stated limit is refused by name, in a process with little memory, time and stack. Caches stay bounded. */
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/pretend.h"
#include "tests/vendor/pretend_device.h"

#if defined(__SANITIZE_ADDRESS__) || defined(PK_TEST_SANITIZED)
enum { IS_SANITIZED = true };
#else
enum { IS_SANITIZED = false };
#endif

/* A sanitizer reserves all the addresses it can get, and has far larger frames. */
enum { CAP_BYTES = 768 << 20, CAP_SECONDS = IS_SANITIZED ? 60 : 10, STACK_BYTES = IS_SANITIZED ? 64 << 20 : 1 << 20 };

static int open_pretended_queue(void **state) {
    return open_pretended(&q, "opencl", false) != PK_OK;
}

static int close_pretended_queue(void **state) {
    release_kept(state);
    pk_queue_release(q);
    return 0;
}

static void *call(void *function) {
    (*(void (**)(void))function)();
    return NULL;
}

static void run_capped(void (*function)(void)) {
    const pid_t child = fork();
    if (child == 0) {
        pthread_attr_t small;
        pthread_t thread;
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        setrlimit(RLIMIT_CPU, &(struct rlimit){CAP_SECONDS, CAP_SECONDS});
        if (!IS_SANITIZED)
            setrlimit(RLIMIT_AS, &(struct rlimit){CAP_BYTES, CAP_BYTES});
        pthread_attr_init(&small);
        pthread_attr_setstacksize(&small, STACK_BYTES);
        _exit(pthread_create(&thread, &small, call, &function) || pthread_join(thread, NULL));
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

#define CAPPED(name) \
    static void name##_body(void); \
    static void name(void **state) { \
        run_capped(name##_body); \
    } \
    static void name##_body(void)

CAPPED(shapes_beyond_the_limits_are_refused) {
    int64_t shape[PK_MAX_RANK + 1];
    for (int i = 0; i <= PK_MAX_RANK; i++)
        shape[i] = 1;
    pk_array *x, *most = unset(PK_F32, PK_MAX_RANK, shape);
    OK(pk_fill(q, most, pk_integer(1)));
    REFUSED(pk_array_create(&x, q, PK_F32, PK_MAX_RANK + 1, shape, NULL), PK_ERROR_LIMIT, "the limit is 32");
    REFUSED(pk_array_view(&x, q, most, PK_INDEX(pk_index_new_axis())), PK_ERROR_LIMIT, "the limit is 32");
    REFUSED(pk_array_broadcast(&x, q, unset(PK_U8, 0, NULL), PK_SHAPE(1 << 30, 1 << 29)), PK_ERROR_LIMIT, "2^58");
    REFUSED(pk_array_create(&x, q, PK_U8, PK_SHAPE(INT64_MAX, INT64_MAX), NULL), PK_ERROR_LIMIT, "2^58");
    REFUSED(pk_array_create(&x, q, PK_U8, PK_SHAPE(INT64_C(1) << 50), NULL), PK_ERROR_DEVICE_MEMORY, "in one array");
    assert_int_equal(pk_struct_type(PK_MAX_STRUCT_BYTES + 1), 0);
}

CAPPED(too_many_operands_are_refused) {
    enum { MANY = PK_MAX_EINSUM_OPERANDS + 1 };
    static pk_array *arrays[MANY];
    static pk_arg args[MANY];
    static int labels[MANY];
    pk_array *x = unset(PK_F32, PK_SHAPE(2)), *out = unset(PK_F32, 0, NULL);
    for (int i = 0; i < MANY; i++)
        args[i] = PK_ARG("x", arrays[i] = x);
    REFUSED(pk_map(q, "x = 1", PK_MAX_OPERANDS + 1, args, NULL), PK_ERROR_LIMIT, "the limit is 32");
    REFUSED(pk_reduce(q, out, PK_SUM, "x", MANY, args, NULL), PK_ERROR_LIMIT, "the limit is 32");
    REFUSED(pk_einsum(q, out, NULL, MANY, arrays, PK_PARAMS(pk_einsum_params, .label_count = MANY, .labels = labels)),
            PK_ERROR_LIMIT, "the limit is 4096");
}

CAPPED(contractions_beyond_the_limits_are_refused) {
    pk_array *huge = broadcast_of(unset(PK_F32, 0, NULL), PK_SHAPE(1 << 20, 1 << 20)), *out = unset(PK_F32, 0, NULL);
    REFUSED(
        pk_einsum(q, out, "ij,jk,ki->", PK_ARRAYS(huge, huge, huge), PK_PARAMS(pk_einsum_params, .memory_limit = -1)),
        PK_ERROR_LIMIT, "2^58 terms");

    /* Every two of these share a label, so any order has a large intermediate. */
    enum { COUNT = 24, RANK = COUNT - 1 };
    int64_t shape[RANK];
    int labels[COUNT * RANK], used = 0;
    pk_array *operands[COUNT];
    for (int i = 0; i < RANK; i++)
        shape[i] = 2;
    for (int i = 0; i < COUNT; i++) {
        operands[i] = broadcast_of(unset(PK_F32, 0, NULL), RANK, shape);
        for (int k = 0; k < COUNT; k++)
            if (k != i)
                labels[used++] = i < k ? i * COUNT + k : k * COUNT + i;
    }
    REFUSED(pk_einsum(q, out, NULL, COUNT, operands,
                      PK_PARAMS(pk_einsum_params, .label_count = used, .labels = labels, .memory_limit = -1)),
            PK_ERROR_LIMIT, "the limit is 32");
}

/* `before`, `count` of `repeated` with # for its number and @ for the one before, `middle`, and `count` of `after`. */
static const char *source_of(const char *before, int count, const char *repeated, const char *middle, const char *after,
                             const char *end) {
    pk_text *text = keep_memory(sizeof *text);
    keep_handle(text, pk_text_free);
    pk_text_print(text, "%s", before);
    for (int i = 1; i <= count; i++)
        for (const char *c = repeated; *c; c++)
            *c == '#' || *c == '@' ? pk_text_print(text, "%d", i - (*c == '@')) : pk_text_add(text, c, 1);
    pk_text_print(text, "%s", middle);
    for (int i = 0; i < count; i++)
        pk_text_add(text, after, strlen(after));
    pk_text_print(text, "%s", end);
    return text->data;
}

static pk_status run_source(const char *source) {
    pk_program *program;
    PK_TRY(pk_program_create(&program, source, NULL));
    keep_handle(program, pk_program_release);
    return pk_launch(q, program, "k", PK_SHAPE(1), PK_ARGS(ARG(unset(PK_F32, PK_SHAPE(1)))), NULL);
}

#define KERNEL "kernel k(f32 y[:]) { "
#define ASSIGNING "kernel k(f32 y[:]) { y[0] = "

CAPPED(source_beyond_four_mebibytes_is_refused) {
    REFUSED(run_source(source_of(KERNEL, 1 << 20, "    ", "}", "", "")), PK_ERROR_LIMIT, "4 MiB");
    OK(run_source(source_of(KERNEL, (1 << 20) - 8, "    ", "}", "", "")));
    REFUSED(pk_map(q, source_of("", 1 << 20, "x=1; ", "", "", ""), PK_ARGS(PK_ARG("x", unset(PK_F32, 0, NULL))), NULL),
            PK_ERROR_LIMIT, "4 MiB");
    pk_program *program;
    assert_int_not_equal(pk_program_load(&program, "/dev/zero", NULL), PK_OK);
}

CAPPED(every_way_to_nest_is_refused_beyond_the_limit_and_works_within_it) {
    static const char *const ways[][5] = {
        {ASSIGNING, "(", "1", ")", "; }"},
        {ASSIGNING, "- ", "y[0]", "", "; }"},
        {ASSIGNING, "(f32)", "1", "", "; }"},
        {ASSIGNING, "sin(", "y[0]", ")", "; }"},
        {ASSIGNING, "y[0] > # ? 1 : ", "0", "", "; }"},
        {KERNEL, "y[0] = ", "1", "", "; }"},
        {KERNEL, "{", "", "}", "}"},
        {KERNEL, "if (y[0] > #) ", "y[0] = 1;", "", "}"},
        {KERNEL, "while (y[0] > #) ", "y[0] = 1;", "", "}"},
        {ASSIGNING, "acc<", "f32", ">", "(1); }"},
    };
    for (int i = 0; i < LENGTH(ways); i++) {
        const char *const *w = ways[i];
        OK(run_source(source_of(w[0], 120, w[1], w[2], w[3], w[4])));
        REFUSED(run_source(source_of(w[0], 100000, w[1], w[2], w[3], w[4])), PK_ERROR_LIMIT, "256 levels");
    }
}

CAPPED(long_chains_of_definitions_are_refused) {
    static const char *const ways[][3] = {
        {"const i32 C0 = 1;", "const i32 C# = C@ + 1;", KERNEL "y[0] = C50000; }"},
        {"f32 h0(f32 x) { return x; }", "f32 h#(f32 x) { return h@(x); }", KERNEL "y[0] = h50000(1); }"},
        {"typedef f32 T0;", "typedef T@ T#;", KERNEL "y[0] = T50000(1); }"},
        {"struct S0 { u8 a; };", "struct S# { S@ a; };", KERNEL "S50000 s; }"},
    };
    for (int i = 0; i < LENGTH(ways); i++)
        REFUSED(run_source(source_of(ways[i][0], 50000, ways[i][1], ways[i][2], "", "")), PK_ERROR_LIMIT, "limit");
}

CAPPED(short_sources_that_double_at_each_line_are_refused_or_cheap) {
    REFUSED(run_source(source_of("f32 h0(f32 x) { return x; }", 60, "f32 h#(f32 x) { return h@(x) * h@(x + 1); }",
                                 KERNEL "y[0] = h60(y[0]); }", "", "")),
            PK_ERROR_LIMIT, "operations");
    REFUSED(run_source(source_of("f32 h0<i64 N>(f32 x) { return x; }", 60,
                                 "f32 h#<i64 N>(f32 x) { return h@<2 * N>(x) * h@<2 * N + 1>(x); }",
                                 KERNEL "y[0] = h60<1>(y[0]); }", "", "")),
            PK_ERROR_LIMIT, "32768 instances");
    REFUSED(run_source(source_of("struct S0 { u8 a; };", 60, "struct S# { S@ a, b; };", KERNEL "S60 s; }", "", "")),
            PK_ERROR_LIMIT, "4096 bytes");
    OK(run_source(source_of("const f32 C0 = sin(1.0f);", 60, "const f32 C# = C@ * sin(C@) + C@;",
                            KERNEL "y[0] = C60; }", "", "")));
}

CAPPED(kernels_beyond_the_limits_are_refused) {
    REFUSED(run_source(KERNEL "f32 a[1 << 30, 1 << 30]; }"), PK_ERROR_LIMIT, "memory");
    REFUSED(run_source(KERNEL "f32 a[20000]; }"), PK_ERROR_LIMIT, "private");
    REFUSED(run_source(KERNEL "local f32 a[1 << 20]; }"), PK_ERROR_LIMIT, "local");
    REFUSED(run_source(source_of("kernel k(f32 y[:]", 100000, ", f32 a#", ") {}", "", "")), PK_ERROR_LIMIT,
            "the limit is 128");
    pk_program *chain = NULL;
    pk_status status = PK_OK;
    for (int i = 0; i < 300 && status == PK_OK; i++) {
        pk_program *used = chain;
        status = pk_program_create(&chain, "", PK_PARAMS(pk_program_params, .use_count = i > 0, .uses = &used));
        pk_program_release(used);
    }
    REFUSED(status, PK_ERROR_LIMIT, "at most 256");
    const int64_t values[40] = {1};
    REFUSED(pk_launch(q, program_of("kernel k<i32 A, i32 B>() {}"), "k", PK_SHAPE(1), 0, NULL,
                      PK_PARAMS(pk_launch_params, .choice_count = PK_CHOICES(pk_choice_of("A", 40, values),
                                                                             pk_choice_of("B", 40, values)))),
            PK_ERROR_LIMIT, "1024 combinations");
}

static void call_with_shape(int64_t number) {
    const int64_t rows = 1 + number * 7919 % 2999, columns = 1 + number * 104729 % 4093;
    pk_array *A = unset(PK_F32, PK_SHAPE(rows, columns)), *x = unset(PK_F32, PK_SHAPE(columns)),
             *y = unset(PK_F32, PK_SHAPE(rows));
    OK(pk_matvec(q, y, A, x, NULL));
    OK(pk_map(q, "A = a * A + x", PK_ARGS(PK_ARG("A", A), PK_ARG("x", x), PK_ARG("a", 0.5 + (double)number)), NULL));
    OK(pk_reduce(q, x, PK_MAX, "A", PK_ARGS(PK_ARG("A", A)), PK_PARAMS(pk_reduce_params, .axis_count = PK_AXES(0))));
    OK(pk_einsum(q, y, "ij,j,i->i", PK_ARRAYS(A, x, y), NULL));
    OK(pk_scan(q, x, PK_SUM, x, 0, NULL));
    release_kept(NULL);
}

static size_t heap_in_use(void) {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Five calls for each shape. The first fifth fills the caches and the pool. */
static void a_million_calls_over_changing_shapes_leave_memory_flat(void **state) {
    SKIP_IF(IS_SANITIZED, "a sanitizer has a heap of its own");
    enum { SHAPES = 200000, SLACK_BYTES = 1 << 20 };
    for (int64_t i = 0; i < SHAPES / 5; i++)
        call_with_shape(i);
    const size_t heap = heap_in_use(), kernels = compiled_count();
    for (int64_t i = SHAPES / 5; i < SHAPES; i++)
        call_with_shape(i);
    print_message("heap: %zu KiB, then %zu; kernels: %zu, then %zu\n", heap >> 10, heap_in_use() >> 10, kernels,
                  compiled_count());
    assert_in_range(heap_in_use(), 0, heap + SLACK_BYTES);
    assert_in_range(compiled_count(), kernels, kernels + kernels / 8);
    assert_int_equal(q->device->pool.used, 0);
    assert_in_range(q->device->pool.pooled, 0, q->budget->limit);
}

static void ever_new_formulas_leave_the_caches_bounded(void **state) {
    SKIP_IF(IS_SANITIZED, "a sanitizer has a heap of its own");
    SKIP_UNLESS_FULL();
    enum { BOUND = 4096 };
    pk_array *x = unset(PK_F32, PK_SHAPE(8));
    size_t heap = 0;
    for (int i = 0; i < BOUND + 1000; i++) {
        char statement[32];
        snprintf(statement, sizeof statement, "x = %d", 10000 + i);
        OK(pk_map(q, statement, PK_ARGS(PK_ARG("x", x)), NULL));
        heap = i == BOUND + 100 ? heap_in_use() : heap;
    }
    const pk_device *own = q->device;
    assert_true(own->variants.count == BOUND && own->binaries.count == BOUND && own->formulas.count == BOUND);
    assert_in_range(heap_in_use(), 0, heap + (1 << 20));
}

#define PRETENDED(name) cmocka_unit_test_setup_teardown(name, open_pretended_queue, close_pretended_queue)

SUITE(limits, PRETENDED(shapes_beyond_the_limits_are_refused), PRETENDED(too_many_operands_are_refused),
      PRETENDED(contractions_beyond_the_limits_are_refused), PRETENDED(source_beyond_four_mebibytes_is_refused),
      PRETENDED(every_way_to_nest_is_refused_beyond_the_limit_and_works_within_it),
      PRETENDED(long_chains_of_definitions_are_refused),
      PRETENDED(short_sources_that_double_at_each_line_are_refused_or_cheap),
      PRETENDED(kernels_beyond_the_limits_are_refused),
      PRETENDED(a_million_calls_over_changing_shapes_leave_memory_flat),
      PRETENDED(ever_new_formulas_leave_the_caches_bounded));
