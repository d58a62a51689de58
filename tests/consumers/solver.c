#include "solver.h"

#include <polykern/polykern.h>

static pk_queue *q;
static pk_array *A, *x, *y;

static bool open_solver(float scale) {
    const float a[] = {scale, 2 * scale, 3 * scale, 4 * scale}, weights[] = {10, 1};
    return !(pk_queue_create(&q, NULL) || pk_array_create(&A, q, PK_F32, PK_SHAPE(2, 2), a) ||
             pk_array_create(&x, q, PK_F32, PK_SHAPE(2), weights) || pk_array_create(&y, q, PK_F32, PK_SHAPE(1), NULL));
}

static float multiply(int row) {
    float out;
    pk_array *V;
    const bool failed = pk_array_view(&V, q, A, PK_INDEX(PK_LIST(row), PK_LIST(1, 0))) || pk_matvec(q, y, V, x, NULL) ||
                        pk_array_read(q, y, &out, sizeof out);
    pk_array_release(V);
    return failed ? -1 : out;
}

static long long bytes_used(void) {
    pk_memory_info info = {.size = sizeof info};
    return pk_queue_memory(q, &info) == PK_OK ? info.used : -1;
}

static void close_solver(void) {
    pk_queue_wait(q);
    pk_array_release(A);
    pk_array_release(x);
    pk_array_release(y);
    pk_queue_release(q);
}

const solver_calls solver = {open_solver, multiply, pk_last_error, bytes_used, close_solver};
