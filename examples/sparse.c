/* A sparse product, and then a scan, a selection and a sort of its result; and some dice. */
#include "example.h"

static void print(pk_queue *q, const char *label, const pk_array *array, int count) {
    float values[8];
    pk_array *copy;
    must(pk_array_create(&copy, q, PK_F32, PK_SHAPE(pk_array_count(array)), NULL));
    must(pk_copy(q, copy, array));
    must(pk_array_read(q, copy, values, sizeof(float) * (size_t)pk_array_count(array)));
    printf("%s:", label);
    for (int i = 0; i < count; i++)
        printf(" %g", values[i]);
    printf("\n");
    pk_array_release(copy);
}

static void multiply(pk_queue *q, pk_array *y) {
    pk_array *starts, *columns, *values, *x;
    pk_sparse *A;
    must(pk_array_create(&x, q, PK_F32, PK_SHAPE(3), (const float[]){1, 10, 100}));
    must(pk_array_create(&starts, q, PK_I32, PK_SHAPE(5), (const int32_t[]){0, 2, 2, 3, 4}));
    must(pk_array_create(&columns, q, PK_I32, PK_SHAPE(4), (const int32_t[]){0, 2, 1, 0}));
    must(pk_array_create(&values, q, PK_F32, PK_SHAPE(4), (const float[]){2, 1, -3, 5}));
    must(pk_sparse_wrap(&A, q, 4, 3, starts, columns, values, NULL));
    must(pk_sparse_matvec(q, y, A, x, NULL));
    pk_sparse_release(A);
    pk_array_release(starts), pk_array_release(columns), pk_array_release(values), pk_array_release(x);
}

int main(void) {
    pk_queue *q;
    pk_array *y, *sums, *indices, *found;
    must(pk_queue_create(&q, PK_PARAMS(pk_queue_params, .reproducible = 1)));
    must(pk_array_create(&y, q, PK_F32, PK_SHAPE(4), NULL));
    must(pk_array_create(&sums, q, PK_F32, PK_SHAPE(4), NULL));
    must(pk_array_create(&indices, q, PK_I32, PK_SHAPE(4), NULL));
    must(pk_array_create(&found, q, PK_I32, 0, NULL, NULL));

    multiply(q, y);
    print(q, "product", y, 4);

    must(pk_scan(q, sums, PK_SUM, y, 0, PK_PARAMS(pk_scan_params, .is_exclusive = 1)));
    print(q, "sums before", sums, 4);

    must(pk_argsort(q, indices, y, 0, PK_PARAMS(pk_sort_params, .is_descending = 1)));
    print(q, "largest first", indices, 4);

    int32_t count;
    must(pk_select(q, indices, found, "y > 0", PK_ARGS(PK_ARG("y", y)), NULL));
    must(pk_array_read(q, found, &count, sizeof count));
    print(q, "positive", indices, count);

    pk_array *dice = indices;
    must(pk_random(q, dice, PK_RANDOM_INTEGERS, pk_integer(2024),
                   PK_PARAMS(pk_random_params, .low = pk_integer(1), .high = pk_integer(7))));
    print(q, "dice", dice, 4);

    pk_array_release(y), pk_array_release(sums), pk_array_release(indices), pk_array_release(found);
    pk_queue_release(q);
    return 0;
}
