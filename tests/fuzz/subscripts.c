/* The input as einsum's subscripts, for operands that mostly suit it. */
#include <ctype.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/pretend.h"

enum { MOST_OPERANDS = 12, MOST_FOR_A_RUN = 3 };

/* A letter has a size from 1 to 3, but z is empty. An ellipsis has one axis, or in every other operand, two. */
static pk_array *operand_for(pk_queue *queue, const char *term, size_t length, int number) {
    int64_t shape[PK_MAX_RANK];
    int rank = 0, dots = 0;
    for (size_t i = 0; i < length && rank < PK_MAX_RANK; i++)
        if (isalpha((unsigned char)term[i]))
            shape[rank++] = term[i] == 'z' ? 0 : 1 + term[i] % 3;
        else if (term[i] == '.' && dots++ <= number % 2)
            shape[rank++] = 2;
    pk_array *one, *operand;
    REQUIRE(pk_array_create(&one, queue, PK_F32, 0, NULL, NULL) == PK_OK);
    REQUIRE(pk_array_broadcast(&operand, queue, one, rank, shape) == PK_OK);
    pk_array_release(one);
    return operand;
}

static void contract(pk_queue *queue, const char *text, int count, pk_array *const *operands) {
    int rank, path[2 * MOST_OPERANDS];
    int64_t shape[PK_MAX_RANK];
    if (!is_accepted(pk_einsum_shape(queue, text, count, operands, NULL, &rank, shape)))
        return;
    pk_einsum_info info = {.size = sizeof info};
    if (!is_accepted(pk_einsum_query(queue, text, count, operands, NULL, &info, path)))
        return;
    const pk_einsum_params *again = PK_PARAMS(pk_einsum_params, .path_length = 2 * ((int64_t)count - 1), .path = path);
    REQUIRE(pk_einsum_query(queue, text, count, operands, again, &info, NULL) == PK_OK);
    pk_array *out;
    if (count <= MOST_FOR_A_RUN && rank <= 8 && pk_array_create(&out, queue, PK_F32, rank, shape, NULL) == PK_OK) {
        is_accepted(pk_einsum(queue, out, text, count, operands, NULL));
        pk_array_release(out);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static pk_queue *gpu;
    REQUIRE(gpu || open_pretended(&gpu, "cuda", false) == PK_OK);
    char *text = text_of(data, size);
    pk_array *operands[MOST_OPERANDS];
    int count = 0;
    for (const char *term = text; count < MOST_OPERANDS; term++) {
        const size_t length = strcspn(term, ",-");
        operands[count] = operand_for(gpu, term, length, count);
        count++;
        if (*(term += length) != ',')
            break;
    }
    contract(gpu, text, count, operands);
    while (count > 0)
        pk_array_release(operands[--count]);
    free(text);
    return 0;
}
