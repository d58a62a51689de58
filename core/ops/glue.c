#include "core/ops/glue.h"

static void write_externs(pk_text *glue, const pk_operands *operands) {
    for (const pk_operand *o = operands->items; o < operands->items + operands->count; o++)
        if (!pk_operand_is_array(o) || pk_operand_is_moved(o))
            pk_text_print(glue, "extern %sauto %s%s;\n", o->is_written ? "" : "const ", o->name,
                          pk_operand_is_array(o) ? "[:, :]" : "");
}

/* Declares N elements for each array, and loads those that are read by calling `load` with `where`. */
static void write_loads(pk_text *glue, const pk_operands *operands, const char *load, const char *where) {
    for (const pk_operand *o = operands->items; o < operands->items + operands->count; o++) {
        if (pk_operand_is_array(o))
            pk_text_print(glue, "    %s own_%s[N];\n", pk_dtype_name(o->array.layout.type), o->name);
        if (pk_operand_is_array(o) && o->is_read)
            pk_text_print(glue, "    %s(own_%s, %s, %s);\n", load, o->name, o->name, where);
    }
}

static void write_formula(pk_text *glue, const pk_operands *operands) {
    pk_text_print(glue, "formula(");
    for (const pk_operand *o = operands->items; o < operands->items + operands->count; o++)
        pk_text_print(glue, pk_operand_is_array(o) ? "%sown_%s[e]" : "%s%s", o > operands->items ? ", " : "", o->name);
    pk_text_print(glue, ")");
}

/* Defines has_term(i, j), and says whether that can be false. */
static bool write_presence(pk_text *glue, const pk_operands *operands) {
    bool may_be_absent = false;
    pk_text_print(glue, "bool has_term(index i, index j) { return true");
    for (const pk_operand *o = operands->items; o < operands->items + operands->count; o++) {
        if (pk_operand_has_holes(o))
            pk_text_print(glue, " & is_present(%s, i, j)", o->name);
        may_be_absent |= pk_operand_has_holes(o);
    }
    pk_text_print(glue, "; }\n");
    return may_be_absent;
}

void pk_write_map_glue(pk_text *glue, const void *state) {
    const pk_operands *operands = state;
    write_externs(glue, operands);
    const bool skips = write_presence(glue, operands);
    pk_text_print(glue, "void visit<i32 N, bool WIDE>(index row, index at, index step) {\n");
    write_loads(glue, operands, "fetch<WIDE>", "row, at, step");
    if (skips)
        pk_text_print(glue, "    bool is_there[N];\n    unroll for (i32 e = 0; e < N; e++)\n"
                            "        is_there[e] = has_term(row, column_of<N, WIDE>(at, step, e));\n");
    pk_text_print(glue, "    unroll for (i32 e = 0; e < N; e++)\n        %s", skips ? "if (is_there[e]) " : "");
    write_formula(glue, operands);
    pk_text_print(glue, ";\n");
    for (const pk_operand *o = operands->items; o < operands->items + operands->count; o++)
        if (o->is_written)
            pk_text_print(glue, "    %sown_%s, %s, row, at, step);\n",
                          skips ? "put_some<WIDE>(is_there, " : "put<WIDE>(", o->name, o->name);
    pk_text_print(glue, "}\n");
}

void pk_write_terms_glue(pk_text *glue, const void *state) {
    const pk_operands *operands = state;
    write_externs(glue, operands);
    const bool skips = write_presence(glue, operands);
    pk_text_print(glue, "generic Value;\ngeneric bool SKIPS;\nvoid terms(Value chunk[:], index i, index at) {\n"
                        "    const i32 N = size(chunk, 0);\n");
    write_loads(glue, operands, "load_wide", "i, at");
    pk_text_print(glue, "    unroll for (i32 e = 0; e < N; e++)\n        %schunk[e] = (Value)",
                  skips ? "if (has_term(i, at * N + e)) " : "");
    write_formula(glue, operands);
    pk_text_print(glue, ";\n}\n");
}
