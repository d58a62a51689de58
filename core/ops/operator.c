#include "core/ops/operator.h"

#include <math.h>

#include "core/base/dtype.h"
#include "core/base/value.h"
#include "core/ops/transfer.h"
#include "core/runtime/cache.h"
#include "core/runtime/program.h"

enum { SCALING_COST = 8 };

static const struct {
    const char *name, *combine;
} operators[] = {
    [PK_SUM] = {"sum", "a + b"},     [PK_PROD] = {"prod", "a * b"},     [PK_MIN] = {"min", "min(a, b)"},
    [PK_MAX] = {"max", "max(a, b)"}, [PK_ARGMIN] = {"argmin", "a < b"}, [PK_ARGMAX] = {"argmax", "a > b"},
    [PK_ANY] = {"any", "a | b"},     [PK_ALL] = {"all", "a & b"},       [PK_CUSTOM] = {"a custom reduction", NULL},
};

pk_dtype pk_result_type(pk_dtype type, pk_dtype out) {
    if (!pk_is_integer(type) || !pk_is_integer(out))
        return pk_common_type(type, out);
    if (type == PK_U64 || out == PK_U64)
        return pk_is_signed(type) || pk_is_signed(out) ? type : PK_U64;
    return PK_I64;
}

pk_dtype pk_total_type(pk_dtype type, pk_dtype out, const pk_traits *traits) {
    if ((type == PK_I64 || type == PK_U64) && !pk_is_integer(out))
        return pk_widest_real(traits->has_f64); /* where 64 bits might wrap */
    const pk_dtype total = pk_sum_type(type);
    return pk_is_integer(total) ? total : pk_common_type(total, pk_real_type(out));
}

pk_status pk_operator_check(pk_reduce_op op, const char *combine) {
    if (op < PK_SUM || op > PK_CUSTOM)
        return pk_fail(PK_ERROR_ARGUMENT, "op is %d, which is no pk_reduce_op", (int)op);
    if ((op == PK_CUSTOM) != (combine != NULL))
        return pk_fail(PK_ERROR_ARGUMENT, "PK_CUSTOM needs params.combine, and no other operator takes it");
    return PK_OK;
}

static bool surely_fits(pk_value init, pk_dtype out, const pk_queue *queue) {
    if (pk_is_number(init)) /* a plan may be run with another */
        return !queue->script && pk_number_fits(init, out);
    const pk_dtype own = init.array->layout.type;
    return pk_integer_lowest(own) >= pk_integer_lowest(out) && pk_integer_highest(own) <= pk_integer_highest(out);
}

pk_status pk_operator_pass_init(pk_arguments *arguments, const pk_queue *queue, pk_reduce_op op, pk_value init,
                                pk_dtype init_type, pk_dtype out, bool is_result) {
    pk_pass_number(arguments, "init", init);
    if ((op != PK_MIN && op != PK_MAX) || !pk_is_integer(init_type) || out == PK_BOOL || out == init_type)
        return PK_OK;
    if (pk_is_number(init) && (is_result || (op == PK_MIN) == (pk_real_part(init) < 0)))
        PK_TRY(pk_number_check("init", init, out));
    pk_pass_constant(arguments, "CHECKS_INIT", !surely_fits(init, out, queue));
    pk_pass_type(arguments, "Out", out);
    return PK_OK;
}

pk_status pk_check_holds_result(const char *name, const pk_array *out, const char *what, pk_dtype type) {
    PK_TRY(pk_check_assignable(name, out, what, type));
    if (!pk_is_integer(type) && pk_is_integer(out->layout.type))
        return pk_fail_for_type(
            "%s is real, but %s holds %s and would drop its fraction; compute it in a real array, and "
            "copy that to %s",
            what, name, pk_dtype_name(out->layout.type), name);
    return PK_OK;
}

const char *pk_operator_name(pk_reduce_op op) {
    return operators[op].name;
}

pk_formula pk_combine_formula(pk_source expression) {
    static const char *const names[] = {"a", "b"};
    return (pk_formula){.helper = "combine", .source = expression, .name_count = 2, .names = names};
}

/* What any value beats, in min and argmin or in max and argmax. */
static pk_value worst_value(pk_reduce_op op, pk_dtype type) {
    const bool is_min = op == PK_MIN || op == PK_ARGMIN;
    if (!pk_is_integer(type))
        return pk_real(is_min ? INFINITY : -INFINITY);
    return is_min ? pk_unsigned(pk_integer_highest(type)) : pk_integer(pk_integer_lowest(type));
}

void pk_operator_allow_no_terms(pk_operator *chosen, pk_reduce_op op) {
    if ((op == PK_MIN || op == PK_MAX) && pk_is_integer(chosen->value_type)) {
        chosen->value_type = chosen->init_type;
        chosen->neutral = worst_value(op, chosen->init_type);
    }
}

static pk_status read_custom(pk_operator *made, pk_queue *queue, const char *combine, const pk_program *program,
                             const char *what, pk_dtype type) {
    *made = (pk_operator){pk_combine_formula((pk_source){"<combine>", combine}), type, type, .cost = 0};
    made->combine.borrowed = pk_program_sources(program);
    const pk_spec value = {.role = PK_ROLE_ARRAY, .type = type};
    pk_formula_facts facts;
    PK_TRY(pk_formula_lookup(queue, &made->combine, (const pk_spec[]){value, value}, &facts));
    if (pk_is_complex(facts.result) && !pk_is_complex(type))
        return pk_fail(PK_ERROR_ARGUMENT, "combine gives a complex value, but %s is real", what);
    if (pk_is_integer(type) && !pk_is_integer(facts.result))
        return pk_fail_for_type(
            "combine gives a real value, but %s and out are integers; give out a real type, or cast "
            "the value",
            what);
    made->cost = facts.cost;
    return PK_OK;
}

pk_status pk_operator_read(pk_operator *made, pk_queue *queue, pk_reduce_op op, const char *combine,
                           const pk_program *program, const char *what, pk_dtype term, const pk_array *out) {
    const pk_dtype out_type = out->layout.type;
    const bool is_logical = op == PK_ANY || op == PK_ALL, compares = pk_compares(op);
    if (compares && pk_is_complex(term))
        return pk_fail(PK_ERROR_ARGUMENT, "%s is complex, and has no order for %s; use abs() or real()", what,
                       operators[op].name);
    if (!is_logical && !pk_finds_position(op))
        PK_TRY(pk_check_holds_result("out", out, what, term));
    if (op == PK_CUSTOM)
        return read_custom(made, queue, combine, program, what,
                           pk_common_type(term, pk_is_complex(term) ? out_type : pk_real_type(out_type)));

    if (op == PK_PROD) /* which outgrows 64 bits however small its terms are */
        term = pk_sum_type(term);
    const pk_dtype type = is_logical ? PK_BOOL
                          : compares ? pk_promoted_type(term)
                                     : pk_total_type(term, out_type, pk_queue_traits(queue));
    const bool is_scaled = op == PK_PROD && !pk_is_integer(type);
    *made = (pk_operator){
        .combine = pk_combine_formula((pk_source){"<built-in>", operators[op].combine}),
        .value_type = type,
        .init_type = is_logical ? PK_BOOL : pk_result_type(type, compares ? pk_real_type(out_type) : out_type),
        .neutral = compares ? worst_value(op, type) : pk_integer(op == PK_PROD || op == PK_ALL),
        .cost = is_scaled ? SCALING_COST : 0,
        .is_scaled = is_scaled,
    };
    return PK_OK;
}
