/* Arithmetic on ranges of integers, with the language's rules for division and shifts. */
#include <string.h>

#include "core/base/integer.h"
#include "core/lang/ranges.h"

/* Memory may hold any byte for a bool. */
ir_range pk_range_of_type(ir_type type) {
    const pk_dtype dtype = type.dtype == PK_BOOL ? PK_U8 : type.dtype;
    if (!pk_is_integer(dtype) || dtype == PK_U64)
        return PK_ANY_INTEGER;
    return (ir_range){pk_integer_lowest(dtype), (int64_t)pk_integer_highest(dtype)};
}

ir_range pk_range_join(ir_range a, ir_range b) {
    return (ir_range){pk_min(a.low, b.low), pk_max(a.high, b.high)};
}

ir_range pk_range_meet(ir_range a, ir_range b) {
    const ir_range common = {pk_max(a.low, b.low), pk_min(a.high, b.high)};
    return common.low <= common.high ? common : a;
}

/* For an operation that is monotonic in each operand, the extremes are at the corners. */
static ir_range corners(char symbol, ir_range a, ir_range b) {
    ir_range all = {INT64_MAX, INT64_MIN};
    for (int corner = 0; corner < 4; corner++) {
        const int64_t x = corner & 1 ? a.high : a.low, y = corner & 2 ? b.high : b.low;
        int64_t z = 0;
        if (symbol == '/' || symbol == '>')
            z = symbol == '/' ? x / y : x >> y;
        else if (symbol == '+'   ? __builtin_add_overflow(x, y, &z)
                 : symbol == '-' ? __builtin_sub_overflow(x, y, &z)
                                 : __builtin_mul_overflow(x, y, &z))
            return PK_ANY_INTEGER;
        all = pk_range_join(all, (ir_range){z, z});
    }
    return all;
}

static ir_range with_either_sign(ir_range a) {
    return pk_range_join(a, corners('-', (ir_range){0, 0}, a));
}

static ir_range quotient(ir_range a, ir_range b) {
    if (b.low > 0)
        return corners('/', a, b);
    return b.low == 0 ? pk_range_join(a, (ir_range){0, 0}) : with_either_sign(a);
}

static ir_range remainder_of(ir_range a, ir_range b) {
    const ir_range divisors = with_either_sign(b);
    const int64_t most = b.low == INT64_MIN ? INT64_MAX : pk_max(divisors.high - 1, 0);
    return (ir_range){pk_clamp(a.low, -most, 0), pk_clamp(a.high, 0, most)};
}

static ir_range bitwise(char symbol, ir_range a, ir_range b) {
    if (symbol == '&' && (a.low >= 0 || b.low >= 0))
        return (ir_range){0, pk_min(a.low < 0 ? INT64_MAX : a.high, b.low < 0 ? INT64_MAX : b.high)};
    const ir_range both = pk_range_join(a, b);
    const int64_t top = pk_power_of_two_below(pk_max(both.high, ~both.low)), ones = top | (top - 1);
    return (ir_range){both.low < 0 ? ~ones : 0, ones};
}

ir_range pk_range_apply(const char *symbol, ir_range a, ir_range b) {
    const bool is_left = strcmp(symbol, "<<") == 0, is_right = strcmp(symbol, ">>") == 0;
    if (is_right && pk_range_within(b, (ir_range){0, 63}))
        return corners('>', a, b);
    if (is_left && pk_range_within(b, (ir_range){0, 62}))
        return corners('*', a, (ir_range){INT64_C(1) << b.low, INT64_C(1) << b.high});
    switch (symbol[0]) {
    case '+':
    case '-':
    case '*': return corners(symbol[0], a, b);
    case '/': return quotient(a, b);
    case '%': return remainder_of(a, b);
    case '&':
    case '|':
    case '^': return bitwise(symbol[0], a, b);
    default: return is_left || is_right ? PK_ANY_INTEGER : (ir_range){0, 1};
    }
}

static ir_range lesser(ir_range a, ir_range b) {
    return (ir_range){pk_min(a.low, b.low), pk_min(a.high, b.high)};
}

static ir_range greater(ir_range a, ir_range b) {
    return (ir_range){pk_max(a.low, b.low), pk_max(a.high, b.high)};
}

static ir_range magnitude(ir_range a, ir_range unused) {
    return a.low == INT64_MIN ? PK_ANY_INTEGER : (ir_range){0, with_either_sign(a).high};
}

pk_range_rule pk_range_rule_of(ir_value call) {
    static const struct {
        const char *name;
        pk_range_rule rule;
    } rules[] = {{"lesser", lesser},
                 {"greater", greater},
                 {"integer_quotient", quotient},
                 {"integer_remainder", remainder_of},
                 {"integer_abs", magnitude}};
    if (call->kind != IR_CALL || !call->function->is_library || !pk_is_signed(call->type.dtype))
        return NULL;
    for (size_t i = 0; i < PK_LENGTH(rules); i++)
        if (strcmp(rules[i].name, call->function->name) == 0)
            return rules[i].rule;
    return NULL;
}
