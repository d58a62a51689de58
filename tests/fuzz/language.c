/* The input as a program, or as a map's statements and as a reduction's expression: parsed, checked and emitted. */
#include <ctype.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/pretend.h"

enum { MOST_KERNELS = 2, MOST_PARAMETERS = 16, SIDE = 2 };

static pk_array *array_of(pk_queue *queue, pk_dtype type, int rank) {
    int64_t shape[PK_MAX_RANK];
    for (int i = 0; i < rank; i++)
        shape[i] = i < 8 ? SIDE : 1;
    pk_array *array;
    REQUIRE(pk_array_create(&array, queue, type ? type : PK_F32, rank, shape, NULL) == PK_OK);
    return array;
}

static void launch(pk_queue *queue, const pk_program *program, const pk_kernel_info *kernel, int rank) {
    pk_arg args[MOST_PARAMETERS];
    int count = 0;
    for (int i = 0; i < kernel->parameter_count && count < MOST_PARAMETERS; i++) {
        pk_parameter_info p = {.size = sizeof p};
        REQUIRE(pk_program_parameter(program, kernel->name, i, &p) == PK_OK);
        if (p.kind == PK_PARAMETER_ARRAY)
            args[count++] = PK_ARG(p.name, array_of(queue, p.type, p.rank));
        else if (p.kind != PK_PARAMETER_TYPE && !p.default_value)
            args[count++] = PK_ARG(p.name, 1);
    }
    is_accepted(pk_launch(queue, program, kernel->name, rank, (const int64_t[]){70, 3, 2}, count, args, NULL));
    for (int i = 0; i < count; i++)
        pk_array_release((pk_array *)args[i].value.array);
}

static void use_as_program(pk_queue *queue, const char *text, size_t choice) {
    pk_program *program;
    if (!is_accepted(pk_program_create(&program, text, NULL)))
        return;
    is_accepted(pk_program_check(program, NULL, 0, NULL, NULL));
    for (int i = 0; i < pk_program_kernel_count(program) && i < MOST_KERNELS; i++) {
        pk_kernel_info kernel = {.size = sizeof kernel};
        char *source;
        REQUIRE(pk_program_kernel(program, i, &kernel) == PK_OK);
        const pk_compile_params *params =
            PK_PARAMS(pk_compile_params, .backend = pk_backend_name((int)(choice % 3)), .check = choice & 1);
        if (is_accepted(pk_program_emit(&source, program, kernel.name, 0, NULL, params)))
            pk_source_free(source);
        launch(queue, program, &kernel, 1 + (int)(choice / 6 % 3));
    }
    pk_program_release(program);
}

static void use_as_formula(pk_queue *queue, const char *text) {
    pk_array *x = array_of(queue, PK_F32, 2), *n = array_of(queue, PK_I32, 1), *z = array_of(queue, PK_C64, 2),
             *out = array_of(queue, PK_F64, 0);
    const pk_arg operands[] = {PK_ARG("x", x), PK_ARG("n", n), PK_ARG("z", z), PK_ARG("a", 2.5)};
    is_accepted(pk_map(queue, text, 4, operands, NULL));
    is_accepted(pk_reduce(queue, out, PK_SUM, text, 4, operands, NULL));
    pk_array_release(x), pk_array_release(n), pk_array_release(z), pk_array_release(out);
}

static bool is_in_word(uint8_t c) {
    return isalnum(c) || c == '_';
}

/* Gives the length of the word or the one other character around `*at`, and moves that to its start. */
static size_t token_around(const uint8_t *data, size_t size, size_t *at) {
    size_t end = *at + 1;
    while (is_in_word(data[*at]) && end < size && is_in_word(data[end]))
        end++;
    while (is_in_word(data[*at]) && *at > 0 && is_in_word(data[*at - 1]))
        --*at;
    return end - *at;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

/* Random bytes seldom get past the parser. So mostly a token gives way to another of its kind, or to an awkward one. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    static const char *const awkward[] = {"0",
                                          "1",
                                          "3",
                                          "-1",
                                          "64",
                                          "2147483647",
                                          "9223372036854775807",
                                          "0x8000000000000000",
                                          "1e999",
                                          "2.5f",
                                          "NAN",
                                          "true",
                                          "bool",
                                          "u8",
                                          "i64",
                                          "u64",
                                          "f16",
                                          "bf16",
                                          "f64",
                                          "c64",
                                          "c128",
                                          "index",
                                          "auto",
                                          "void",
                                          "f32x4",
                                          "i8x3",
                                          "const",
                                          "local",
                                          "inout",
                                          "acc<T>",
                                          "{0}",
                                          "global_id(0)",
                                          "group_size(0)"};
    if (size == 0 || rand_r(&seed) % 4 == 0)
        return LLVMFuzzerMutate(data, size, most);
    size_t at = (size_t)rand_r(&seed) % size, from = 0, added = 0;
    const size_t removed = token_around(data, size, &at);
    for (int tries = 0; tries < 8 && (tries == 0 || is_in_word(data[from]) != is_in_word(data[at])); tries++) {
        from = (size_t)rand_r(&seed) % size;
        added = token_around(data, size, &from);
    }
    char token[64];
    if (is_in_word(data[at]) && rand_r(&seed) % 2)
        snprintf(token, sizeof token, "%s", awkward[(size_t)rand_r(&seed) % PK_LENGTH(awkward)]);
    else
        snprintf(token, sizeof token, "%.*s", (int)added, data + from);
    added = strlen(token);
    if (size - removed + added > most)
        return size;
    memmove(data + at + added, data + at + removed, size - at - removed);
    memcpy(data + at, token, added);
    return size - removed + added;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static pk_queue *cpu;
    REQUIRE(cpu || open_pretended(&cpu, "opencl", true) == PK_OK);
    char *text = text_of(data, size);
    if (strstr(text, "kernel"))
        use_as_program(cpu, text, size);
    else
        use_as_formula(cpu, text);
    free(text);
    return 0;
}
