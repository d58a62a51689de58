#include "tests/runtime/fault_scenes.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/dlpack_abi.h"
#include "tests/support/shell.h"

#define MAKE(type, name, call) \
    type *name = NULL; /* NOLINT(bugprone-macro-parentheses) */ \
    DO(call); \
    keep_handle(name, type##_release)

#define FLOATS(name, ...) MAKE(pk_array, name, pk_array_create(&(name), q, PK_F32, LISTED(float, __VA_ARGS__)))
#define INTS(name, ...) MAKE(pk_array, name, pk_array_create(&(name), q, PK_I32, LISTED(int32_t, __VA_ARGS__)))
#define LISTED(type, ...) PK_SHAPE(LENGTH(((const type[]){__VA_ARGS__}))), ((const type[]){__VA_ARGS__})
#define BLANK(name, type, ...) MAKE(pk_array, name, pk_array_create(&(name), q, (type), __VA_ARGS__, NULL))
#define VIEW(name, array, ...) MAKE(pk_array, name, pk_array_view(&(name), q, (array), PK_INDEX(__VA_ARGS__)))

static void check_floats(const pk_array *array, int count, const float *wanted) {
    float *got = keep_memory(sizeof *got * (size_t)count);
    DO(pk_array_read(q, array, got, sizeof *got * (size_t)count));
    check_is_idle(got);
    assert_memory_equal(got, wanted, sizeof *got * (size_t)count);
}
#define HAS(array, ...) check_floats((array), PK_COUNTED(float, __VA_ARGS__))

static pk_array *ones(int rank, const int64_t *shape) {
    BLANK(x, PK_F32, rank, shape);
    DO(pk_fill(q, x, pk_integer(1)));
    return x;
}

static void give_back(void *memory) {
    check_is_idle(memory);
}

static void delete_tensor(pk_dl_versioned **tensor) {
    if (*tensor)
        (*tensor)->deleter(*tensor);
}

static void transfers(void) {
    static float on_host[3];
    FLOATS(x, 1, 2, 3, 4, 5, 6);
    VIEW(odd, x, PK_LIST(4, 0, 2));
    DO(pk_array_write(q, odd, (const float[]){7, 8, 9}, 3 * sizeof(float)));
    HAS(odd, 7, 8, 9);
    MAKE(pk_array, pinned, pk_array_create_pinned(&pinned, q, PK_F32, PK_SHAPE(3)));
    DO(pk_copy_async(q, pinned, odd));
    MAKE(pk_array, host,
         pk_array_wrap_host(&host, q, PK_F32, PK_SHAPE(3), on_host,
                            PK_PARAMS(pk_wrap_params, .release = give_back, .release_data = on_host)));
    DO(pk_copy(q, host, pinned));
    assert_true(on_host[0] == 7 && on_host[2] == 9);
    void **tensor = keep_memory(sizeof *tensor);
    keep_handle(tensor, delete_tensor);
    DO(pk_array_to_dlpack((struct DLManagedTensorVersioned **)tensor, q, x));
    MAKE(pk_array, same, pk_array_from_dlpack(&same, q, *tensor));
    *tensor = NULL;
    HAS(same, 8, 2, 9, 4, 7, 6);
    DO(pk_copy_async(q, host, odd));
}

static void queues(void) {
    MAKE(pk_queue, other, pk_queue_create(&other, PK_PARAMS(pk_queue_params, .cache_limit = -1, .pool_limit = -1)));
    FLOATS(x, 1, 2);
    MAKE(pk_array, y, pk_array_create(&y, other, PK_F32, PK_SHAPE(2), NULL));
    FLOATS(z, 0, 0);
    MAKE(pk_event, start, pk_event_record(&start, q));
    DO(pk_copy_between(other, y, q, x));
    MAKE(pk_event, copied, pk_event_record(&copied, other));
    DO(pk_queue_wait_event(q, copied));
    DO(pk_copy(q, z, y));
    DO(pk_queue_follow(other, q));
    double seconds;
    bool is_done;
    DO(pk_event_is_done(copied, &is_done));
    DO(pk_event_elapsed(start, copied, &seconds));
    HAS(z, 1, 2);
    DO(pk_queue_trim(q));
    DO(pk_copy(other, y, x));
}

static void dense_operations(void) {
    enum { N = 192 };
    int32_t list[N / 2];
    for (int i = 0; i < N / 2; i++)
        list[i] = i * 37 % (N / 2) * 2;
    pk_array *A = ones(PK_SHAPE(N, N)), *x = ones(PK_SHAPE(N / 2));
    VIEW(gathered, A, PK_WHOLE, pk_index_list(PK_I32, N / 2, list, 0));
    BLANK(y, PK_F32, PK_SHAPE(N));
    BLANK(total, PK_F32, 0, NULL);
    for (int again = 0; again < 3; again++) { /* planned, remembered, and recalled */
        DO(pk_matvec(q, y, gathered, x, NULL));
        DO(pk_reduce(q, total, PK_SUM, "y * a", PK_ARGS(PK_ARG("y", y), PK_ARG("a", 2.0)), NULL));
    }
    HAS(total, N * N);
}

static void index_sets(void) {
    FLOATS(x, 3, -1, 2, -5);
    INTS(indices, 0, 0, 0, 0);
    BLANK(found, PK_I32, 0, NULL);
    DO(pk_select(q, indices, found, "x > 0", PK_ARGS(PK_ARG("x", x)), NULL));
    MAKE(pk_index_set, set, pk_index_set_create(&set, q, indices, PK_PARAMS(pk_index_set_params, .count = found)));
    VIEW(positive, x, PK_SET(set));
    MAKE(pk_array, present, pk_array_present(&present, q, positive));
    HAS(present, 3, 2);
    DO(pk_fill(q, positive, pk_integer(0)));
    HAS(x, 0, -1, 0, -5);
    MAKE(pk_array, listed, pk_array_view(&listed, q, x, PK_INDEX(pk_index_array(indices, 0))));
    FLOATS(values, 0, 0, 0, 0);
    DO(pk_scatter_add(q, listed, values, NULL));
    HAS(x, 0, -1, 0, -5);
}

static void lines(void) {
    enum { N = 5000 };
    BLANK(x, PK_F32, PK_SHAPE(N));
    BLANK(y, PK_F32, PK_SHAPE(N));
    DO(pk_random(q, x, PK_RANDOM_UNIFORM, pk_integer(1), NULL));
    const pk_array *steps = ones(PK_SHAPE(N));
    DO(pk_scan(q, x, PK_SUM, steps, 0, NULL));
    DO(pk_sort(q, y, x, 0, PK_PARAMS(pk_sort_params, .is_descending = 1)));
    VIEW(first, y, PK_RANGE(0, 2));
    HAS(first, N, N - 1);
}

static void sparse(void) {
    INTS(rows, 1, 0, 1);
    INTS(columns, 0, 1, 0);
    FLOATS(values, 1, 2, 3);
    FLOATS(x, 1, 10);
    FLOATS(y, 0, 0);
    MAKE(pk_sparse, A, pk_sparse_create(&A, q, 2, 2, rows, columns, values, NULL));
    MAKE(pk_sparse, T, pk_sparse_transpose(&T, q, A));
    MAKE(pk_sparse, C, pk_sparse_copy(&C, q, T));
    DO(pk_sparse_matvec(q, y, C, x, NULL));
    HAS(y, 40, 2);
}

static void contractions(void) {
    enum { RING = 24 };
    pk_array *A = ones(PK_SHAPE(2, 2)), *ring[RING];
    BLANK(C, PK_F32, PK_SHAPE(2, 2));
    BLANK(dA, PK_F32, PK_SHAPE(2, 2));
    DO(pk_einsum(q, C, "ij,jk,kl,lm->im", PK_ARRAYS(A, A, A, A), NULL));
    MAKE(pk_plan, plan,
         pk_einsum_grad_prepare(&plan, q, (pk_array *[]){dA, NULL, NULL}, "ij,jk,kl->il", PK_ARRAYS(A, A, A), C, NULL));
    DO(pk_plan_run(q, plan, 0, NULL, NULL));
    HAS(dA, 32, 32, 32, 32);
    int labels[2 * RING];
    for (int i = 0; i < 2 * RING; i++) {
        ring[i / 2] = A;
        labels[i] = (i + 1) / 2 % RING;
    }
    pk_einsum_info info = {.size = sizeof info};
    DO(pk_einsum_query(q, NULL, RING, ring,
                       PK_PARAMS(pk_einsum_params, .label_count = LENGTH(labels), .labels = labels), &info, NULL));
    assert_true(info.operations > 0 && info.operations <= 8 * RING);
}

static void own_kernels(void) {
    MAKE(pk_program, parts,
         pk_program_create(&parts, "struct P { f32 a; };\nf32 twice(P p) { return 2 * p.a; }", NULL));
    const char *path = scratch_file("k.pk", "kernel k<i32 W = 1>(f32 y[:], const f32 x[:]) {\n"
                                            "    local f32 s[group_size(0)];\n"
                                            "    f32 sum = group_reduce(in_range() ? x[global_id(0)] : 0, +);\n"
                                            "    P p = {sum};\n    if (in_range()) y[global_id(0)] = twice(p);\n}");
    MAKE(pk_program, program,
         pk_program_load(&program, path, PK_PARAMS(pk_program_params, .use_count = PK_USES(parts))));
    char *source;
    DO(pk_program_emit(&source, program, "k", 0, NULL, PK_PARAMS(pk_compile_params, .backend = "hip")));
    assert_non_null(strstr(source, "twice"));
    pk_source_free(source);
    FLOATS(x, 1, 2);
    FLOATS(y, 0, 0);
    DO(pk_launch(q, program, "k", PK_SHAPE(2), PK_ARGS(ARG(y), ARG(x)),
                 PK_PARAMS(pk_launch_params, .choice_count = PK_CHOICES(PK_CHOICE("W", 1)))));
    HAS(y, 6, 6);
}

static void plans_and_recordings(void) {
    FLOATS(x, 1, 2, 3);
    FLOATS(y, 0, 0, 0);
    FLOATS(z, 0, 0, 0);
    MAKE(pk_plan, plan, pk_map_prepare(&plan, q, "y = x * x", PK_ARGS(PK_ARG("y", y), PK_ARG("x", x)), NULL));
    DO(pk_recording_begin(q));
    DO(pk_plan_run(q, plan, 0, NULL, NULL));
    DO(pk_plan_run(q, plan, PK_ARGS(PK_ARG("y", z), PK_ARG("x", y)), NULL));
    MAKE(pk_recording, recording, pk_recording_end(&recording, q));
    DO(pk_recording_replay(q, recording));
    HAS(z, 1, 16, 81);
    DO(pk_recording_replay(q, recording));
}

static void checking_and_profiling(void) {
    const char *trace = scratch_path("trace.json");
    MAKE(pk_queue, watched,
         pk_queue_create(&watched, PK_PARAMS(pk_queue_params, .check = 1, .profile = trace, .cache_limit = -1)));
    FLOATS(x, 1, 2);
    DO(pk_fill(watched, x, pk_integer(5)));
    DO(pk_queue_wait(watched));
    HAS(x, 5, 5);
}

static void disk_cache(void) {
    const char *folder = scratch_path("cache");
    MAKE(pk_queue, keeping,
         pk_queue_create(&keeping, PK_PARAMS(pk_queue_params, .cache_dir = folder, .cache_limit = 1 << 24)));
    FLOATS(x, 1, 2);
    DO(pk_fill(keeping, x, pk_integer(5)));
    DO(pk_queue_wait(keeping));
    HAS(x, 5, 5);
    pk_cache_info info = {.size = sizeof info};
    DO(pk_cache_inspect(folder, &info));
}

const scene scenes[] = {
    {"transfers", transfers},
    {"queues", queues},
    {"dense operations", dense_operations},
    {"index sets", index_sets},
    {"lines", lines},
    {"sparse", sparse},
    {"contractions", contractions},
    {"own kernels", own_kernels},
    {"plans and recordings", plans_and_recordings},
    {"checking and profiling", checking_and_profiling},
    {"disk cache", disk_cache, .uses_disk = true},
};
const int scene_count = LENGTH(scenes);
