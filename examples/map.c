/* Arrays, and a map. */
#include "example.h"

int main(void) {
    pk_queue *q;
    must(pk_queue_create(&q, NULL));

    const float celsius[2][3] = {{0, 10, 20}, {30, 40, 100}}, offsets[3] = {0, 0, 0.5f};
    pk_array *c, *offset, *f;
    must(pk_array_create(&c, q, PK_F32, PK_SHAPE(2, 3), celsius));
    must(pk_array_create(&offset, q, PK_F32, PK_SHAPE(3), offsets));
    must(pk_array_create(&f, q, PK_F32, PK_SHAPE(2, 3), NULL));

    must(pk_map(q, "f = scale * (c + offset) + 32",
                PK_ARGS(PK_ARG("f", f), PK_ARG("c", c), PK_ARG("offset", offset), PK_ARG("scale", 1.8)), NULL));

    float result[2][3];
    must(pk_array_read(q, f, result, sizeof result));
    for (int i = 0; i < 2; i++)
        printf("%g %g %g\n", result[i][0], result[i][1], result[i][2]);

    pk_array_release(c), pk_array_release(offset), pk_array_release(f);
    pk_queue_release(q);
    return 0;
}
