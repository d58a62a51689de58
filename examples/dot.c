/* A reduction, three ways. */
#include "example.h"

static void check_total(pk_queue *q, const pk_array *total, double wanted) {
    float got;
    must(pk_array_read(q, total, &got, sizeof got));
    expect(got, wanted, 1e-4 * wanted);
}

int main(void) {
    const int64_t n = 4000037;
    float *a = random_floats(n), *b = random_floats(n);
    double wanted = 0;
    for (int64_t i = 0; i < n; i++)
        wanted += (double)a[i] * b[i];

    pk_queue *q;
    pk_program *program;
    pk_array *x, *y, *total;
    must(pk_queue_create(&q, NULL));
    must(pk_program_load(&program, EXAMPLES "/dot.pk", NULL));
    must(pk_array_create(&x, q, PK_F32, PK_SHAPE(n), a));
    must(pk_array_create(&y, q, PK_F32, PK_SHAPE(n), b));
    must(pk_array_create(&total, q, PK_F32, PK_SHAPE(1), NULL));

    const char *const kernels[] = {"dot_by_hand", "dot_by_group"};
    for (int k = 0; k < 2; k++) {
        must(pk_fill(q, total, pk_real(0)));
        must(pk_launch(q, program, kernels[k], PK_SHAPE(n / 16),
                       PK_ARGS(PK_ARG("total", total), PK_ARG("x", x), PK_ARG("y", y)), NULL));
        check_total(q, total, wanted);
    }

    must(pk_fill(q, total, pk_real(0)));
    must(pk_reduce(q, total, PK_SUM, "x * y", PK_ARGS(PK_ARG("x", x), PK_ARG("y", y)), NULL));
    check_total(q, total, wanted);
    printf("All three dot products match the host.\n");

    free(a), free(b);
    pk_array_release(x), pk_array_release(y), pk_array_release(total);
    pk_program_release(program);
    pk_queue_release(q);
    return 0;
}
