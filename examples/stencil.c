/* A 3-D stencil, with its group found by tuning. */
#include <string.h>

#include "example.h"

enum { NI = 37, NJ = 50, NK = 131, STEPS = 6 };
static float host[2][NI][NJ][NK], got[NI][NJ][NK];

static void step_on_host(float next[NI][NJ][NK], float u[NI][NJ][NK]) {
    for (int i = 1; i < NI - 1; i++)
        for (int j = 1; j < NJ - 1; j++)
            for (int k = 1; k < NK - 1; k++)
                next[i][j][k] = u[i][j][k] + 0.1f * (u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] + u[i][j + 1][k] +
                                                     u[i][j][k - 1] + u[i][j][k + 1] - 6 * u[i][j][k]);
}

int main(void) {
    float *start = random_floats((int64_t)NI * NJ * NK);
    pk_queue *q;
    pk_program *program;
    pk_array *u[2];
    must(pk_queue_create(&q, NULL));
    must(pk_program_load(&program, EXAMPLES "/stencil.pk", NULL));
    for (int side = 0; side < 2; side++) {
        memcpy(host[side], start, sizeof got);
        must(pk_array_create(&u[side], q, PK_F32, PK_SHAPE(NI, NJ, NK), start));
    }

    const pk_launch_params *tuned =
        PK_PARAMS(pk_launch_params, .choice_count = PK_CHOICES(PK_CHOICE("group", 1, 8, 32, 2, 4, 32, 1, 2, 128)));
    for (int step = 0; step < STEPS; step++)
        must(pk_launch(q, program, "heat", PK_SHAPE(NI - 2, NJ - 2, NK - 2),
                       PK_ARGS(PK_ARG("next", u[1 - step % 2]), PK_ARG("u", u[step % 2]), PK_ARG("rate", 0.1)), tuned));

    for (int step = 0; step < STEPS; step++)
        step_on_host(host[1 - step % 2], host[step % 2]);
    must(pk_array_read(q, u[STEPS % 2], got, sizeof got));
    for (int i = 0; i < NI; i++)
        for (int j = 0; j < NJ; j++)
            for (int k = 0; k < NK; k++)
                expect(got[i][j][k], host[STEPS % 2][i][j][k], 1e-5);
    printf("%d steps of heat flow match the host.\n", STEPS);

    free(start);
    pk_array_release(u[0]), pk_array_release(u[1]);
    pk_program_release(program);
    pk_queue_release(q);
    return 0;
}
