/* A user's program: A[(2, 0), (3, 1, 0)] times (1, 10, 100). */
#include <polykern/polykern.h>
#include <stdio.h>

int main(void) {
    const float a[3][4] = {{1, 2, 3, 4}, {0, 0, 0, 0}, {5, 6, 7, 8}}, weights[] = {1, 10, 100};
    float out[2];
    pk_queue *q = NULL;
    pk_array *A = NULL, *V = NULL, *x = NULL, *y = NULL;
    const bool failed = pk_queue_create(&q, NULL) || pk_array_create(&A, q, PK_F32, PK_SHAPE(3, 4), a) ||
                        pk_array_create(&x, q, PK_F32, PK_SHAPE(3), weights) ||
                        pk_array_create(&y, q, PK_F32, PK_SHAPE(2), NULL) ||
                        pk_array_view(&V, q, A, PK_INDEX(PK_LIST(2, 0), PK_LIST(3, 1, 0))) ||
                        pk_matvec(q, y, V, x, NULL) || pk_array_read(q, y, out, sizeof out);
    if (failed)
        fprintf(stderr, "%s\n", pk_last_error());
    else
        printf("%g %g\n", out[0], out[1]);
    pk_array_release(A);
    pk_array_release(V);
    pk_array_release(x);
    pk_array_release(y);
    pk_queue_release(q);
    return failed;
}
