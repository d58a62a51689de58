/* Checked mode, which POLYKERN_CHECK=1 turns on for any program. */
#include "example.h"

int main(void) {
    pk_queue *q;
    must(pk_queue_create(&q, PK_PARAMS(pk_queue_params, .check = 1)));

    pk_program *program;
    pk_array *x, *y;
    const float squares[] = {0, 1, 4, 9, 16};
    must(pk_program_load(&program, EXAMPLES "/bounds.pk", PK_PARAMS(pk_program_params, .name = "bounds.pk")));
    must(pk_array_create(&x, q, PK_F32, PK_SHAPE(5), squares));
    must(pk_array_create(&y, q, PK_F32, PK_SHAPE(5), NULL));
    must(pk_launch(q, program, "differences", PK_SHAPE(5), PK_ARGS(PK_ARG("y", y), PK_ARG("x", x)), NULL));

    const pk_status status = pk_queue_wait(q);
    puts(pk_last_error());

    pk_array_release(x), pk_array_release(y);
    pk_program_release(program);
    pk_queue_release(q);
    return status != PK_ERROR_INDEX;
}
