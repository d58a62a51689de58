/* The table of built-in functions. */
#include <string.h>

#include "core/lang/builtin.h"

/* clang-format off */
#define CHECKED(name, count, function, ...) {name, count, .check = (function), __VA_ARGS__}
#define APPLIED(name, count, function, ...) {name, count, .apply = (function), __VA_ARGS__}
#define CHEAP(name, count) APPLIED(name, count, pk_apply_maths, .text = (name))
#define COSTLY(name, count) APPLIED(name, count, pk_apply_maths, .text = (name), .variant = PK_MATHS_IS_COSTLY)
#define COMPLEX(name, count) \
    APPLIED(name, count, pk_apply_maths, .text = (name), .variant = PK_MATHS_IS_COSTLY | PK_MATHS_TAKES_COMPLEX)
#define FAST(name) APPLIED("fast_" name, 1, pk_apply_maths, .text = (name), .variant = PK_MATHS_IS_FAST)
#define ROUNDS(name, real) APPLIED(name, 1, pk_apply_maths, .text = (real), .variant = PK_MATHS_GIVES_INTEGER)
#define QUERY(name, query) CHECKED(name, 1, pk_check_launch_query, .variant = (query))
#define TEAM(name, query, ...) CHECKED(name, 0, pk_check_team_query, .variant = (query), __VA_ARGS__)
#define COLLECTIVE(name, count, kind, helper) \
    CHECKED(name, count, pk_check_collective, .variant = (kind), .text = (helper), \
            .flags = (kind) == PK_COMBINES ? PK_TAKES_OPERATOR : 0)
#define ATOMIC(name, count, kind, symbol) CHECKED(name, count, pk_check_atomic, .variant = (kind), .text = (symbol))

static const pk_builtin builtins[] = {
    QUERY("global_id", PK_GLOBAL_ID), QUERY("global_size", PK_GLOBAL_SIZE),
    QUERY("local_id", PK_LOCAL_ID), QUERY("group_id", PK_GROUP_ID),
    QUERY("group_size", PK_GROUP_SIZE), QUERY("group_count", PK_GROUP_COUNT),
    TEAM("subgroup_size", PK_SUBGROUP_SIZE, .flags = 0), TEAM("subgroup_lane", PK_SUBGROUP_LANE, .flags = 0),
    TEAM("subgroup_id", PK_SUBGROUP_ID, .flags = 0), TEAM("subgroup_count", PK_SUBGROUP_COUNT, .flags = 0),
    TEAM("item_number", PK_ITEM_NUMBER, .flags = PK_FOR_LIBRARY),
    TEAM("item_count", PK_ITEM_COUNT, .flags = PK_FOR_LIBRARY),
    CHECKED("in_range", 0, pk_check_in_range, .flags = 0),
    CHECKED("size", 2, pk_check_size, .flags = 0),
    CHECKED("is_present", PK_ANY_COUNT, pk_check_presence, .flags = 0),
    CHECKED("note_fault", 1 + PK_FAULT_VALUES, pk_check_note_fault, .flags = PK_FOR_BUILT_IN_KERNELS),

    CHECKED("barrier", 0, pk_check_barrier, .flags = 0),
    CHECKED("subgroup_shuffle_xor", 2, pk_check_shuffle, .variant = 0),
    CHECKED("subgroup_shuffle", 2, pk_check_shuffle, .variant = 1),
    CHECKED("subgroup_ballot", 1, pk_check_ballot, .flags = 0),
    CHECKED("combine", 2, pk_check_combine, .flags = PK_FOR_LIBRARY),
    COLLECTIVE("subgroup_shuffle_up", 2, PK_MOVES, "from_below"),
    COLLECTIVE("subgroup_shuffle_down", 2, PK_MOVES, "from_above"),
    COLLECTIVE("subgroup_sum", 1, PK_ADDS, "subgroup_total"),
    COLLECTIVE("subgroup_min", 1, PK_MINIMISES, "subgroup_total"),
    COLLECTIVE("subgroup_max", 1, PK_MAXIMISES, "subgroup_total"),
    COLLECTIVE("subgroup_any", 1, PK_ORS, "subgroup_has_any"),
    COLLECTIVE("subgroup_all", 1, PK_ANDS, "subgroup_has_all"),
    COLLECTIVE("subgroup_reduce", 2, PK_COMBINES, "subgroup_total"),
    COLLECTIVE("subgroup_scan", 2, PK_COMBINES, "subgroup_inclusive"),
    COLLECTIVE("subgroup_scan_exclusive", 3, PK_COMBINES, "subgroup_exclusive"),
    COLLECTIVE("group_broadcast", 2, PK_MOVES, "from_item"),
    COLLECTIVE("group_sum", 1, PK_ADDS, "group_total"),
    COLLECTIVE("group_min", 1, PK_MINIMISES, "group_total"),
    COLLECTIVE("group_max", 1, PK_MAXIMISES, "group_total"),
    COLLECTIVE("group_any", 1, PK_ORS, "group_total"),
    COLLECTIVE("group_all", 1, PK_ANDS, "group_total"),
    COLLECTIVE("group_reduce", 2, PK_COMBINES, "group_total"),
    COLLECTIVE("group_scan", 2, PK_COMBINES, "group_inclusive"),
    COLLECTIVE("group_scan_exclusive", 3, PK_COMBINES, "group_exclusive"),

    ATOMIC("atomic_add", 2, PK_ATOMIC_ADD, "+"), ATOMIC("atomic_sub", 2, PK_ATOMIC_SUB, "+"),
    ATOMIC("atomic_min", 2, PK_ATOMIC_MIN, "min"), ATOMIC("atomic_max", 2, PK_ATOMIC_MAX, "max"),
    ATOMIC("atomic_and", 2, PK_ATOMIC_BITWISE, "&"), ATOMIC("atomic_or", 2, PK_ATOMIC_BITWISE, "|"),
    ATOMIC("atomic_xor", 2, PK_ATOMIC_BITWISE, "^"), ATOMIC("atomic_exchange", 2, PK_ATOMIC_EXCHANGE, NULL),
    ATOMIC("atomic_compare_exchange", 3, PK_ATOMIC_COMPARE, NULL),
    CHECKED("load_wide", PK_ANY_COUNT, pk_check_wide, .variant = PK_LOADS_CHUNK, .flags = PK_MOVES_CHUNKS),
    CHECKED("load_from", PK_ANY_COUNT, pk_check_wide, .variant = PK_LOADS_FROM, .flags = PK_MOVES_CHUNKS),
    CHECKED("store_wide", PK_ANY_COUNT, pk_check_wide, .variant = PK_STORES_CHUNK, .flags = PK_MOVES_CHUNKS),

    CHECKED("sum", 1, pk_check_across_lanes, .variant = PK_ACROSS_SUM),
    CHECKED("dot", 2, pk_check_across_lanes, .variant = PK_ACROSS_SUM),
    CHECKED("any", 1, pk_check_across_lanes, .variant = PK_ACROSS_ANY),
    CHECKED("all", 1, pk_check_across_lanes, .variant = PK_ACROSS_ALL),

    CHECKED("bit_cast", 1, pk_check_bit_cast, .flags = PK_TAKES_TYPE),
    APPLIED("popcount", 1, pk_apply_bit_count, .variant = PK_COUNT_ONES),
    APPLIED("clz", 1, pk_apply_bit_count, .variant = PK_COUNT_LEADING),
    APPLIED("ctz", 1, pk_apply_bit_count, .variant = PK_COUNT_TRAILING),
    APPLIED("mul_hi", 2, pk_apply_mul_hi, .flags = 0),

    CHECKED("philox", 2, pk_check_philox, .flags = 0),
    CHECKED("random_bits", 3, pk_check_random, .variant = PK_DRAWS_BITS, .flags = PK_TAKES_TYPE),
    CHECKED("random_integer", 4, pk_check_random, .variant = PK_DRAWS_INTEGER),
    CHECKED("random_uniform", 3, pk_check_random, .variant = PK_DRAWS_UNIFORM, .flags = PK_TAKES_TYPE),
    CHECKED("random_normal", 3, pk_check_random, .variant = PK_DRAWS_NORMAL, .flags = PK_TAKES_TYPE),

    APPLIED("abs", 1, pk_apply_abs, .flags = 0),
    APPLIED("min", 2, pk_apply_extreme, .variant = 0), APPLIED("max", 2, pk_apply_extreme, .variant = 1),
    APPLIED("clamp", 3, pk_apply_clamp, .flags = 0), APPLIED("select", 3, pk_apply_select, .flags = 0),
    APPLIED("real", 1, pk_apply_part, .variant = PK_REAL_PART),
    APPLIED("imag", 1, pk_apply_part, .variant = PK_IMAGINARY_PART),
    APPLIED("conj", 1, pk_apply_part, .variant = PK_CONJUGATE),
    APPLIED("arg", 1, pk_apply_arg, .flags = 0), APPLIED("complex", 2, pk_apply_complex, .flags = 0),
    APPLIED("isnan", 1, pk_apply_class, .text = "is_nan"), APPLIED("isinf", 1, pk_apply_class, .text = "is_inf"),
    APPLIED("isfinite", 1, pk_apply_class, .text = "is_finite", .variant = 1),
    APPLIED("signbit", 1, pk_apply_to_reals, .text = "is_signed"),
    APPLIED("ilogb", 1, pk_apply_to_reals, .text = "exponent_of"),
    APPLIED("ldexp", 2, pk_apply_ldexp, .flags = 0), APPLIED("scalbn", 2, pk_apply_ldexp, .flags = 0),
    CHECKED("frexp", 2, pk_check_split, .flags = PK_ASSIGNS_SECOND),
    CHECKED("modf", 2, pk_check_split, .flags = PK_ASSIGNS_SECOND),
    APPLIED("nearbyint", 1, pk_apply_maths, .text = "rint"),
    APPLIED("sqrt", 1, pk_apply_maths, .text = "sqrt", .variant = PK_MATHS_TAKES_COMPLEX),
    ROUNDS("lround", "round"), ROUNDS("llround", "round"), ROUNDS("lrint", "rint"), ROUNDS("llrint", "rint"),
    CHEAP("fabs", 1), CHEAP("fmin", 2), CHEAP("fmax", 2), CHEAP("fdim", 2), CHEAP("fma", 3), CHEAP("copysign", 2),
    CHEAP("floor", 1), CHEAP("ceil", 1), CHEAP("trunc", 1), CHEAP("round", 1), CHEAP("rint", 1), CHEAP("logb", 1),
    COSTLY("rsqrt", 1), COSTLY("cbrt", 1), COSTLY("hypot", 2), COSTLY("fmod", 2), COSTLY("remainder", 2),
    COSTLY("nextafter", 2), COSTLY("expm1", 1), COSTLY("log1p", 1), COSTLY("atan2", 2), COSTLY("erf", 1),
    COSTLY("erfc", 1), COSTLY("tgamma", 1), COSTLY("lgamma", 1), COSTLY("exp2", 1), COSTLY("exp10", 1),
    COSTLY("sinpi", 1), COSTLY("cospi", 1),
    COMPLEX("pow", 2), COMPLEX("exp", 1), COMPLEX("log", 1), COMPLEX("log2", 1), COMPLEX("log10", 1),
    COMPLEX("sin", 1), COMPLEX("cos", 1), COMPLEX("tan", 1), COMPLEX("asin", 1), COMPLEX("acos", 1),
    COMPLEX("atan", 1), COMPLEX("sinh", 1), COMPLEX("cosh", 1), COMPLEX("tanh", 1), COMPLEX("asinh", 1),
    COMPLEX("acosh", 1), COMPLEX("atanh", 1),
    FAST("exp"), FAST("log"), FAST("sin"), FAST("cos"),
};
/* clang-format on */

const pk_builtin *pk_builtin_find(const char *name) {
    for (size_t i = 0; i < PK_LENGTH(builtins); i++)
        if (builtins[i].name[0] == name[0] && strcmp(builtins[i].name, name) == 0)
            return &builtins[i];
    return NULL;
}

bool pk_builtin_has(const pk_builtin *builtin, pk_builtin_flag flag) {
    return builtin && builtin->flags & flag;
}

bool pk_builtin_is_pure(const pk_builtin *builtin) {
    return builtin->apply || builtin->check == pk_check_launch_query || builtin->check == pk_check_size;
}

void pk_builtin_offer_names(pk_speller *speller) {
    for (size_t i = 0; i < PK_LENGTH(builtins); i++)
        if (!(builtins[i].flags & (PK_FOR_LIBRARY | PK_FOR_BUILT_IN_KERNELS)))
            pk_speller_offer(speller, builtins[i].name);
}

static ir_value apply_to_lane(pk_checker *c, const void *state, ir_value *values) {
    const pk_builtin *builtin = state;
    for (int i = 0; i < builtin->argument_count; i++)
        pk_require_number(c, values[i], builtin->name);
    return builtin->apply(c, builtin, values);
}

ir_value pk_apply_builtin(pk_checker *c, const pk_builtin *builtin, const ir_value *values) {
    return pk_lanewise(c, apply_to_lane, builtin, builtin->argument_count, values);
}

ir_value pk_check_builtin(pk_checker *c, const pk_node *node) {
    const int count = pk_node_count(node->list), wanted = node->builtin->argument_count;
    if (wanted != PK_ANY_COUNT && count != wanted)
        pk_type_error(c, "%s takes %d argument%s, but is given %d", node->text, wanted, wanted == 1 ? "" : "s", count);
    if (node->builtin->check)
        return node->builtin->check(c, node);
    ir_value values[PK_MOST_LANE_OPERANDS] = {0}, *value = values;
    for (const pk_node *argument = node->list; argument; argument = argument->next)
        *value++ = pk_check_expression(c, argument);
    c->place = node->place;
    return pk_apply_builtin(c, node->builtin, values);
}
