/* A first kernel. */
#include "example.h"

int main(void) {
    pk_queue *q;
    pk_array *x, *y;
    float values[] = {0, 0, 8, 0, 0, 4};
    must(pk_queue_create(&q, NULL));
    must(pk_array_create(&x, q, PK_F32, PK_SHAPE(6), values));
    must(pk_array_create(&y, q, PK_F32, PK_SHAPE(6), NULL));

    pk_program *program;
    must(pk_program_load(&program, EXAMPLES "/blur.pk", NULL));
    must(pk_launch(q, program, "blur", PK_SHAPE(6), PK_ARGS(PK_ARG("y", y), PK_ARG("x", x), PK_ARG("weight", 0.5)),
                   NULL));

    must(pk_array_read(q, y, values, sizeof values));
    printf("%g %g %g %g %g %g\n", values[0], values[1], values[2], values[3], values[4], values[5]);

    pk_array_release(x), pk_array_release(y);
    pk_program_release(program);
    pk_queue_release(q);
    return 0;
}
