/* A tiled matrix product, with the size of its tiles found by tuning. */
#include "example.h"

int main(void) {
    const int64_t m = 301, inner = 257, n = 199;
    float *a = random_floats(m * inner), *b = random_floats(inner * n), *c = allocate(m * n, sizeof *c);

    pk_queue *q;
    pk_program *program;
    pk_array *A, *B, *C;
    must(pk_queue_create(&q, NULL));
    must(pk_program_load(&program, EXAMPLES "/matmul.pk", NULL));
    must(pk_array_create(&A, q, PK_F32, PK_SHAPE(m, inner), a));
    must(pk_array_create(&B, q, PK_F32, PK_SHAPE(inner, n), b));
    must(pk_array_create(&C, q, PK_F32, PK_SHAPE(m, n), NULL));

    must(pk_launch(q, program, "matmul", PK_SHAPE(m, n), PK_ARGS(PK_ARG("C", C), PK_ARG("A", A), PK_ARG("B", B)),
                   PK_PARAMS(pk_launch_params, .choice_count = PK_CHOICES(PK_CHOICE("W", 8, 16, 32)))));

    must(pk_array_read(q, C, c, sizeof *c * (size_t)(m * n)));
    for (int64_t at = 0; at < m * n; at++) {
        double wanted = 0;
        for (int64_t k = 0; k < inner; k++)
            wanted += (double)a[at / n * inner + k] * b[k * n + at % n];
        expect(c[at], wanted, 1e-5 * wanted);
    }
    printf("The product matches the host.\n");

    free(a), free(b), free(c);
    pk_array_release(A), pk_array_release(B), pk_array_release(C);
    pk_program_release(program);
    pk_queue_release(q);
    return 0;
}
