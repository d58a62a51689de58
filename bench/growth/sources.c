/* Sources that grow in one way each. They are parsed, checked and emitted, but no vendor compiles them. */
#include <stdio.h>
#include <stdlib.h>

#include "bench/growth/growth.h"

static void write_text(FILE *out, const char *text, int number) {
    for (; *text; text++)
        if (*text == '#' || *text == '@')
            fprintf(out, "%d", number - (*text == '@'));
        else
            fputc(*text, out);
}

static double emit(const growth_case *self, pk_queue *queue, int size) {
    char *source, *emitted;
    size_t length;
    FILE *out = open_memstream(&source, &length);
    for (int part = 0; self->texts[part]; part++)
        for (int number = part % 2 ? 1 : size; number <= size; number++)
            write_text(out, self->texts[part], number);
    fclose(out);
    const double start = now();
    pk_program *program;
    must(pk_program_create(&program, source, NULL));
    must(pk_program_emit(&emitted, program, "k", 0, NULL,
                         PK_PARAMS(pk_compile_params, .backend = "cuda", .check = self->is_checked)));
    pk_source_free(emitted);
    pk_program_release(program);
    const double seconds = now() - start;
    free(source);
    return seconds;
}

#define KERNEL "kernel k(f32 y[:]) {\n    index i = global_id(0);\n"

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): texts are joined to KERNEL */
const growth_case source_cases[] = {
    {"statements", 4000, emit, .texts = {KERNEL, "y[i] += # * y[i + 1];\n", "}"}},
    {"statements, checked", 4000, emit, .texts = {KERNEL, "y[i] += # * y[i + 1];\n", "}"}, .is_checked = true},
    {"statements on one line, checked", 4000, emit, .texts = {KERNEL, "y[i] += #; ", "}"}, .is_checked = true},
    {"variables", 4000, emit, .texts = {KERNEL "f32 v0 = y[i];", "f32 v# = v@ * 2;\n", "y[i] = v#; }"}},
    {"terms of one expression", 4000, emit, .texts = {KERNEL "y[i] = 0", " + y[#]", "; }"}},
    {"blocks", 4000, emit, .texts = {KERNEL, "if (y[i] > #) { f32 v = y[#]; y[i] = v; }\n", "}"}},
    {"loops with barriers", 2000, emit, .texts = {KERNEL, "for (i32 j = 0; j < #; j++) { y[i]++; barrier(); }\n", "}"}},
    {"variables that come to differ", 2000, emit,
     .texts = {KERNEL "index v0 = 0;", "index v# = 0;", "while (size(y, 0) > 9) {", "v@ = v#;\n",
               "v# = i; barrier(); }\ny[i] = v0; }"}},
    {"group operations", 2000, emit, .texts = {KERNEL, "y[i] = group_sum(y[i] + #);\n", "}"}},
    {"cases of a switch", 4000, emit, .texts = {KERNEL "switch (i) {", "case #: y[i] = #; break;\n", "} }"}},
    {"entries of a table", 1500, emit, .texts = {KERNEL "f32 t[#] = {", "#, ", "};\ny[i] = t[i]; }"}},
    {"constants", 4000, emit, .texts = {"", "const i32 C# = # + 1;\n", KERNEL, "y[i] += C#;\n", "}"}},
    {"tables", 1000, emit, .texts = {"", "const u8 T#[1] = {1};\n", KERNEL, "y[i] += T#[0];\n", "}"}},
    {"helpers", 4000, emit, .texts = {"", "f32 h#(f32 x) { return x + #; }\n", KERNEL, "y[i] = h#(y[i]);\n", "}"}},
    {"instances of a helper", 400, emit,
     .texts = {"f32 h<i32 N>(f32 x) { return x + N; }\n" KERNEL, "y[i] = h<#>(y[i]);\n", "}"}},
    {"structs", 2000, emit,
     .texts = {"", "struct S# { f32 a, b; };\n", KERNEL, "{ S# s = {y[i]}; y[i] = s.a; }\n", "}"}},
    {"kernels", 4000, emit, .texts = {"", "kernel k#(f32 y[:]) { y[0] = #; }\n", KERNEL "}"}},
    {"kernels after externs", 400, emit, .texts = {KERNEL "}", "extern f32 e#;\n", "", "kernel k#() {}\n", ""}},
    {"local arrays", 1000, emit, .texts = {KERNEL, "local u8 l#[1]; l#[0] = i; y[i] += l#[0];\n", "}"}},
    {"comments", 10000, emit, .texts = {KERNEL, "/* # */ // and so on\n", "}"}},
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */
const int source_case_count = sizeof source_cases / sizeof source_cases[0];
