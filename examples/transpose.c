/* A transpose, made fast step by step. Run it with POLYKERN_PROFILE=1. */
#include "example.h"

int main(void) {
    pk_queue *q;
    pk_device_info device = {.size = sizeof device};
    must(pk_queue_create(&q, NULL));
    must(pk_queue_device(q, &device));
    const int64_t m = device.is_cpu ? 1001 : 8192, n = device.is_cpu ? 2003 : 8192;
    float *a = random_floats(m * n), *b = allocate(m * n, sizeof *b);

    pk_program *program;
    pk_array *A, *B;
    must(pk_program_load(&program, EXAMPLES "/transpose.pk", NULL));
    must(pk_array_create(&A, q, PK_F32, PK_SHAPE(m, n), a));
    must(pk_array_create(&B, q, PK_F32, PK_SHAPE(n, m), NULL));
    const pk_arg to = PK_ARG("B", B), from = PK_ARG("A", A);

    for (int step = 0; step < 4; step++) {
        must(pk_fill(q, B, pk_real(NAN)));
        for (int run = 0; run < 10; run++) {
            if (step == 0)
                must(pk_launch(q, program, "naive", PK_SHAPE(m, n), PK_ARGS(to, from), NULL));
            else if (step < 3)
                must(pk_launch(q, program, "tiled", PK_SHAPE(m, n), PK_ARGS(to, from, PK_ARG("PAD", step - 1)), NULL));
            else
                must(pk_launch(q, program, "several", PK_SHAPE((m + 7) / 8, n), PK_ARGS(to, from), NULL));
        }
        must(pk_array_read(q, B, b, sizeof *b * (size_t)(m * n)));
        for (int64_t k = 0; k < m * n; k++)
            expect(b[k], a[k % m * n + k / m], 0);
    }
    printf("All four transposes match the host.\n");

    free(a), free(b);
    pk_array_release(A), pk_array_release(B);
    pk_program_release(program);
    pk_queue_release(q);
    return 0;
}
