#include "formula.h"

#include "core/runtime/cache.h"
#include "core/runtime/program.h"
#include "core/runtime/specialise.h"

static bool look_up(const py_formula *given, pk_queue *queue, bool is_statements, pk_formula_facts *facts) {
    if (given->count > PK_MAX_OPERANDS || pk_queue_ready(queue) != PK_OK)
        return false;
    const char *names[PK_MAX_OPERANDS];
    pk_spec specs[PK_MAX_OPERANDS];
    pk_formula formula = {.helper = "formula",
                          .source = {"<formula>", given->text},
                          .is_statements = is_statements,
                          .name_count = given->count,
                          .names = names,
                          .borrowed = pk_program_sources(given->program)};
    for (int i = 0; i < given->count; i++) {
        const pk_value value = given->operands[i].value;
        names[i] = given->operands[i].name;
        if (value.kind == PK_VALUE_ARRAY)
            specs[i] = (pk_spec){.role = PK_ROLE_ARRAY, .type = pk_array_dtype(value.array)};
        else
            specs[i] = pk_number_spec(value, pk_queue_traits(queue));
        if (specs[i].type > PK_C128)
            return false;
        if (pk_array_rank(value.array) > formula.rank)
            formula.rank = pk_array_rank(value.array);
    }
    return pk_formula_lookup(queue, &formula, specs, facts) == PK_OK;
}

uint64_t py_formula_writes(const py_formula *statements, pk_queue *queue) {
    pk_formula_facts facts;
    return look_up(statements, queue, true, &facts) ? facts.writes : 0;
}

pk_dtype py_formula_type(const py_formula *expression, pk_queue *queue) {
    pk_formula_facts facts;
    return look_up(expression, queue, false, &facts) ? facts.result : PK_F32;
}

bool py_is_reproducible(const pk_queue *queue) {
    return queue->is_reproducible;
}

bool py_may_have_faulted(const pk_queue *queue) {
    return queue->watching_from != 0;
}
