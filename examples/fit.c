/* Fits a ring of four small tensors to a large one, by gradient descent with momentum. */
#include "example.h"

enum { CORES = 4, SIDE = 6, BOND = 3, STEPS = 1000 };

static const char ring[] = "aib,bjc,ckd,dla->ijkl";

static void make_cores(pk_array **cores, pk_queue *q, int64_t bond, float scale) {
    for (int i = 0; i < CORES; i++) {
        float values[BOND * SIDE * BOND];
        for (int k = 0; k < BOND * SIDE * BOND; k++)
            values[k] = scale * (2 * random_float() - 1);
        must(pk_array_create(&cores[i], q, PK_F32, PK_SHAPE(bond, SIDE, bond), values));
    }
}

static double norm_of(pk_queue *q, const pk_array *x) {
    pk_array *squares;
    float sum;
    must(pk_array_create(&squares, q, PK_F32, 0, NULL, NULL));
    must(pk_reduce(q, squares, PK_SUM, "x * x", PK_ARGS(PK_ARG("x", x)), NULL));
    must(pk_array_read(q, squares, &sum, sizeof sum));
    pk_array_release(squares);
    return sqrt((double)sum);
}

int main(void) {
    pk_queue *q;
    pk_array *hidden[CORES], *cores[CORES], *gradients[CORES], *speeds[CORES], *target, *error;
    must(pk_queue_create(&q, NULL));
    make_cores(hidden, q, BOND - 1, 1); /* a thinner ring, so an exact fit exists */
    make_cores(cores, q, BOND, 0.5f);
    make_cores(gradients, q, BOND, 0);
    make_cores(speeds, q, BOND, 0);
    must(pk_array_create(&target, q, PK_F32, PK_SHAPE(SIDE, SIDE, SIDE, SIDE), NULL));
    must(pk_array_create(&error, q, PK_F32, PK_SHAPE(SIDE, SIDE, SIDE, SIDE), NULL));
    must(pk_einsum(q, target, "aib,bjc,ckd,dla->ijkl", PK_ARRAYS(hidden[0], hidden[1], hidden[2], hidden[3]), NULL));

    pk_einsum_info info = {.size = sizeof info};
    int path[2 * (CORES - 1)];
    must(pk_einsum_query(q, ring, CORES, cores, NULL, &info, path));
    printf("The ring takes %.0f multiply-adds and its gradients %.0f, starting with cores %d and %d.\n",
           info.operations, info.gradient_operations, path[0], path[1]);

    /* The loss is half the error's squared norm, so the error is its cotangent. */
    for (int step = 0; step <= STEPS; step++) {
        must(pk_copy(q, error, target));
        must(pk_einsum(q, error, ring, CORES, cores, PK_PARAMS(pk_einsum_params, .beta = pk_integer(-1))));
        must(pk_einsum_grad(q, gradients, ring, CORES, cores, error, NULL));
        for (int i = 0; i < CORES; i++)
            must(pk_map(q, "speed = 0.9 * speed - 0.002 * gradient; core += speed",
                        PK_ARGS(PK_ARG("core", cores[i]), PK_ARG("speed", speeds[i]), PK_ARG("gradient", gradients[i])),
                        NULL));
        if (step % (STEPS / 5) == 0)
            printf("step %4d: the relative error is %.2g\n", step, norm_of(q, error) / norm_of(q, target));
    }
    expect(norm_of(q, error) / norm_of(q, target), 0, 0.01);
    puts("The fit is within 1%.");

    for (int i = 0; i < CORES; i++)
        pk_array_release(hidden[i]), pk_array_release(cores[i]), pk_array_release(gradients[i]),
            pk_array_release(speeds[i]);
    pk_array_release(target), pk_array_release(error);
    pk_queue_release(q);
    return 0;
}
