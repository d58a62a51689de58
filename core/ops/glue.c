#include "core/ops/glue.h"

static void write_externs(pk_text *glue, const pk_operands *operands, const char *axes) {
    for (const pk_operand *o = operands->items; o < operands->items + operands->count; o++)
        if (!pk_operand_is_array(o) || pk_operand_is_moved(o))
            pk_text_print(glue, "extern %sauto %s%s;\n", o->is_written ? "" : "const ", o->name,
                          pk_operand_is_array(o) ? axes : "");
}

/* Declares N elements for each array. */
static void write_own(pk_text *glue, const pk_operands *operands) {
    for (const pk_operand *o = operands->items; o < operands->items + operands->count; o++)
        if (pk_operand_is_array(o))
            pk_text_print(glue, "    %s own_%s[N];\n", pk_dtype_name(o->array.layout.type), o->name);
}

static bool is_loaded(const pk_operand *operand) {
    return pk_operand_is_array(operand) && operand->is_read;
}

static void write_formula(pk_text *glue, const pk_operands *operands) {
    pk_text_print(glue, "formula(");
    for (const pk_operand *o = operands->items; o < operands->items + operands->count; o++)
        pk_text_print(glue, pk_operand_is_array(o) ? "%sown_%s[e]" : "%s%s", o > operands->items ? ", " : "", o->name);
    pk_text_print(glue, ")");
}

/* Defines has_term(), and says whether that can be false. */
static bool write_presence(pk_text *glue, const pk_operands *operands, const char *parameters, const char *indices) {
    bool may_be_absent = false;
    pk_text_print(glue, "bool has_term(%s) { return true", parameters);
    for (const pk_operand *o = operands->items; o < operands->items + operands->count; o++) {
        if (pk_operand_has_holes(o))
            pk_text_print(glue, " & is_present(%s, %s)", o->name, indices);
        may_be_absent |= pk_operand_has_holes(o);
    }
    pk_text_print(glue, "; }\n");
    return may_be_absent;
}

/* Operands that are turned come last, so that the others' loads are under way at the barrier. There is one in any tile,
 * since an item may read an element that another writes. */
static void write_fetches(pk_text *glue, const pk_operands *operands) {
    for (int is_turned = 0; is_turned < 2; is_turned++)
        for (int i = 0; i < operands->count; i++)
            if (is_loaded(&operands->items[i]))
                pk_text_print(glue, "    if ((TURNED >> %d & 1) == %d) %s(own_%s, %s, at);\n", i, is_turned,
                              is_turned ? "fetch_and_turn" : "fetch<WAY>", operands->items[i].name,
                              operands->items[i].name);
    pk_text_print(glue, "    if (WAY == ALONG_TILE && TURNED == 0) barrier();\n");
}

void pk_write_map_glue(pk_text *glue, const void *state) {
    const pk_operands *operands = state;
    write_externs(glue, operands, "[:, :, :]");
    const bool skips = write_presence(glue, operands, "Place at", "at.plane, at.row, at.chunk");
    pk_text_print(glue, "void visit<i32 WAY, i32 N, i64 TURNED>(Place at) {\n    bool is_absent[N];\n");
    write_own(glue, operands);
    write_fetches(glue, operands);
    if (skips)
        pk_text_print(glue, "    unroll for (i32 e = 0; e < N; e++)\n"
                            "        is_absent[e] = !has_term(element_at<WAY>(at, e));\n");
    pk_text_print(glue, "    unroll for (i32 e = 0; e < N; e++)\n        %s", skips ? "if (!is_absent[e]) " : "");
    write_formula(glue, operands);
    pk_text_print(glue, ";\n");
    for (const pk_operand *o = operands->items; o < operands->items + operands->count; o++)
        if (o->is_written)
            pk_text_print(glue, "    put<WAY>(own_%s, %s, at, is_absent);\n", o->name, o->name);
    pk_text_print(glue, "}\n");
}

void pk_write_terms_glue(pk_text *glue, const void *state) {
    const pk_operands *operands = state;
    write_externs(glue, operands, "[:, :]");
    const bool skips = write_presence(glue, operands, "index i, index j", "i, j");
    pk_text_print(glue, "generic Value;\ngeneric bool SKIPS;\nvoid terms(Value chunk[:], index i, index at) {\n"
                        "    const i32 N = size(chunk, 0);\n");
    write_own(glue, operands);
    for (const pk_operand *o = operands->items; o < operands->items + operands->count; o++)
        if (is_loaded(o))
            pk_text_print(glue, "    load_terms(own_%s, %s, i, at);\n", o->name, o->name);
    pk_text_print(glue, "    unroll for (i32 e = 0; e < N; e++)\n        %schunk[e] = (Value)",
                  skips ? "if (has_term(i, term_at<N>(at, e))) " : "");
    write_formula(glue, operands);
    pk_text_print(glue, ";\n}\n");
}
