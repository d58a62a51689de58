/* Groups, local memory and atomics. */
#include "example.h"

int main(void) {
    const int64_t n = 20000003;
    uint32_t wanted[256] = {0}, got[256];
    uint8_t *bytes = allocate(n, 1);
    for (int64_t i = 0; i < n; i++)
        wanted[bytes[i] = (uint8_t)(256 * random_float() * random_float())]++;

    pk_queue *q;
    pk_program *program;
    pk_array *data, *counts;
    must(pk_queue_create(&q, NULL));
    must(pk_program_load(&program, EXAMPLES "/histogram.pk", NULL));
    must(pk_array_create(&data, q, PK_U8, PK_SHAPE(n), bytes));
    must(pk_array_create(&counts, q, PK_U32, PK_SHAPE(256), NULL));
    const pk_arg args[] = {PK_ARG("counts", counts), PK_ARG("data", data)};

    for (int run = 0; run < 4; run++) {
        must(pk_fill(q, counts, pk_integer(0)));
        if (run < 2)
            must(pk_launch(q, program, "count_directly", PK_SHAPE(n), 2, args, NULL));
        else
            must(pk_launch(q, program, "count_in_groups", PK_SHAPE(n / 16), 2, args, NULL));
        must(pk_array_read(q, counts, got, sizeof got));
        for (int b = 0; b < 256; b++)
            expect(got[b], wanted[b], 0);
    }
    printf("Both histograms match the host.\n");

    pk_launch_info info = {.size = sizeof info};
    must(pk_launch_query(q, program, "count_in_groups", PK_SHAPE(n / 16), 2, args, NULL, &info));
    printf("%lld groups of %lld items, each with %lld bytes of local memory\n", (long long)info.group_count[0],
           (long long)info.group[0], (long long)info.local_bytes);

    free(bytes);
    pk_array_release(data), pk_array_release(counts);
    pk_program_release(program);
    pk_queue_release(q);
    return 0;
}
