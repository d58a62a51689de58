#include "bench/embedding/arrays.h"

pk_queue *q;

pk_array *numbers(int rank, int64_t n) {
    pk_array *array;
    must(pk_array_create(&array, q, PK_F32, rank, (const int64_t[]){n, n}, NULL));
    must(pk_map(q,
                rank == 1 ? "x = position(0) * 7919 % 13 - 6" : "x = (position(0) * 31 + position(1) * 7907) % 17 - 8",
                PK_ARGS(PK_ARG("x", array)), NULL));
    return array;
}

pk_array *view(const pk_array *array, int count, const pk_index *indices) {
    pk_array *made;
    must(pk_array_view(&made, q, array, count, indices));
    return made;
}
