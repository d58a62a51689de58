/* Mat-vec on views, by a kernel of our own and by the library's. */
#include "example.h"

static void show(pk_queue *q, const char *who, const pk_array *y) {
    float values[3];
    must(pk_array_read(q, y, values, sizeof values));
    printf("%s: %g %g %g\n", who, values[0], values[1], values[2]);
}

int main(void) {
    float entries[4][6];
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 6; j++)
            entries[i][j] = (float)(10 * i + j);

    pk_queue *q;
    pk_program *program;
    pk_array *A, *x, *y;
    must(pk_queue_create(&q, NULL));
    must(pk_program_load(&program, EXAMPLES "/samples.pk", NULL));
    must(pk_array_create(&A, q, PK_F32, PK_SHAPE(4, 6), entries));
    must(pk_array_create(&x, q, PK_F32, PK_SHAPE(3), (const float[]){1, 0, 100}));
    must(pk_array_create(&y, q, PK_F32, PK_SHAPE(3), NULL));

    pk_array *V, *T; /* rows 3, 0 and 2 of A, and every other column; then that, transposed */
    must(pk_array_view(&V, q, A, PK_INDEX(PK_LIST(3, 0, 2), PK_RANGE_BY(0, 6, 2))));
    must(pk_array_transpose(&T, q, V));

    must(pk_launch(q, program, "matvec", PK_SHAPE(3), PK_ARGS(PK_ARG("y", y), PK_ARG("A", V), PK_ARG("x", x)), NULL));
    show(q, "ours", y);
    must(pk_matvec(q, y, V, x, NULL));
    show(q, "built in", y);
    must(pk_matvec(q, y, T, x, NULL));
    show(q, "transposed", y);

    pk_array_release(A), pk_array_release(V), pk_array_release(T), pk_array_release(x), pk_array_release(y);
    pk_program_release(program);
    pk_queue_release(q);
    return 0;
}
