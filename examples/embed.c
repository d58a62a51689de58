/* The parts of embedding that are the same on every backend. docs/embedding.md and docs/plans.md explain each. */
#include "example.h"

static void count_lines(void *count, const char *line) {
    ++*(int *)count;
}

static void print_pair(const char *label, pk_queue *q, const pk_array *array) {
    float values[2];
    must(pk_array_read(q, array, values, sizeof values));
    printf("%s: %g %g\n", label, values[0], values[1]);
}

static void use_host_arrays(pk_queue *q, const pk_array *A) {
    float ones[] = {1, 1, 1}, sums[2];
    pk_array *x, *y;
    must(pk_array_wrap_host(&x, q, PK_F32, PK_SHAPE(3), ones, NULL));
    must(pk_array_wrap_host(&y, q, PK_F32, PK_SHAPE(2), sums, NULL));
    must(pk_matvec(q, y, A, x, NULL));
    printf("host: %g %g\n", sums[0], sums[1]);
    pk_array_release(x), pk_array_release(y);
}

static void copy_without_waiting(pk_queue *q, const pk_array *y) {
    pk_array *pinned;
    pk_array_memory_info where = {.size = sizeof where};
    must(pk_array_create_pinned(&pinned, q, PK_F32, PK_SHAPE(2)));
    must(pk_array_memory(q, pinned, &where));
    must(pk_copy_async(q, pinned, y));
    /* The host is free until here. */
    must(pk_queue_wait(q));
    const float *values = where.memory;
    printf("pinned: %g %g\n", values[0], values[1]);
    pk_array_release(pinned);
}

static void exchange_a_tensor(pk_queue *q, const pk_array *y) {
    struct DLManagedTensorVersioned *tensor;
    pk_array *same;
    must(pk_array_to_dlpack(&tensor, q, y));
    must(pk_array_from_dlpack(&same, q, tensor));
    print_pair("tensor", q, same);
    pk_array_release(same);
}

static void use_a_plan(pk_queue *q, pk_array *y, const pk_array *A, const pk_array *x) {
    pk_array *A_part, *x_part;
    must(pk_array_view(&A_part, q, A, PK_INDEX(PK_WHOLE, PK_RANGE(1, 3))));
    must(pk_array_view(&x_part, q, x, PK_INDEX(PK_RANGE(1, 3))));

    pk_plan *plan;
    must(pk_matvec_prepare(&plan, q, y, A, x, NULL));
    must(pk_plan_run(q, plan, 0, NULL, NULL));
    must(pk_plan_run(q, plan, PK_ARGS(PK_ARG("A", A_part), PK_ARG("x", x_part), PK_ARG("beta", -1)), NULL));
    pk_plan_release(plan);

    print_pair("plan", q, y);
    pk_array_release(A_part), pk_array_release(x_part);
}

static void use_a_recording(pk_queue *q, pk_array *y, const pk_array *A, pk_array *x) {
    pk_recording *step;
    must(pk_recording_begin(q));
    must(pk_matvec(q, y, A, x, PK_PARAMS(pk_matvec_params, .beta = pk_real(1))));
    must(pk_map(q, "x *= 2", PK_ARGS(PK_ARG("x", x)), NULL));
    must(pk_recording_end(&step, q));
    for (int i = 0; i < 3; i++)
        must(pk_recording_replay(q, step));
    pk_recording_release(step);
    print_pair("recording", q, y);
}

static void use_an_index_set(pk_queue *q, pk_array *y, const pk_array *A, const pk_array *x) {
    pk_array *indices, *count, *A_active, *x_active;
    must(pk_array_create(&indices, q, PK_I32, PK_SHAPE(3), (const int32_t[]){2, 0, 1}));
    must(pk_array_create(&count, q, PK_I32, 0, NULL, NULL));

    pk_index_set *active;
    must(pk_index_set_create(&active, q, indices, PK_PARAMS(pk_index_set_params, .count = count)));
    must(pk_array_view(&A_active, q, A, PK_INDEX(PK_WHOLE, PK_SET(active))));
    must(pk_array_view(&x_active, q, x, PK_INDEX(PK_SET(active))));
    must(pk_fill(q, count, pk_integer(2))); /* or a kernel of yours sets the indices and the count */
    must(pk_matvec(q, y, A_active, x_active, NULL));

    print_pair("active", q, y);
    pk_index_set_release(active);
    pk_array_release(indices), pk_array_release(count), pk_array_release(A_active), pk_array_release(x_active);
}

int main(void) {
    int lines = 0;
    pk_queue *q;
    must(pk_queue_create(&q,
                         PK_PARAMS(pk_queue_params, .log = count_lines, .log_data = &lines, .pool_limit = 64 << 20)));
    pk_array *A, *x, *y;
    must(pk_array_create(&A, q, PK_F32, PK_SHAPE(2, 3), (const float[]){1, 2, 3, 4, 5, 6}));
    must(pk_array_create(&x, q, PK_F32, PK_SHAPE(3), (const float[]){1, 10, 100}));
    must(pk_array_create(&y, q, PK_F32, PK_SHAPE(2), NULL));
    use_host_arrays(q, A);
    use_an_index_set(q, y, A, x);
    use_a_plan(q, y, A, x);
    use_a_recording(q, y, A, x);
    copy_without_waiting(q, y);
    exchange_a_tensor(q, y);
    pk_array_release(A), pk_array_release(x), pk_array_release(y);
    pk_queue_release(q);
    return lines == 0;
}
