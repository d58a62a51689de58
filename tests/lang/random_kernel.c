/* There is no tree. One walk, steered by the seed alone, both prints a kernel and evaluates it for one item. Code that
 * the item skips is walked with its effects turned off, and a loop or a call walks the same choices again, unprinted.
 */
#include "tests/lang/random_kernel.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tests/lang/reference.h"

enum { VARIABLES = RANDOM_INPUTS, ELEMENTS = 4, HELPERS = 2, STATEMENTS = 24, DEPTH = 3 };

/* Two of the variables are members of a struct. The array and the vector hold one type each. */
static const char *const names[VARIABLES] = {"a", "b", "c", "d", "e", "f", "s.first", "s.second"};

typedef struct frame {
    scalar variables[VARIABLES], array[ELEMENTS], lanes[ELEMENTS];
    bool has_broken, has_continued, is_in_loop;
    int callable; /* helpers that it may call */
} frame;

typedef struct walk {
    uint64_t seed, choices, trace;
    bool has_f64, is_exact, is_skipping;
    pk_text *out; /* NULL while nothing is printed */
    pk_dtype types[VARIABLES + 2];
    frame *frame;
} walk;

#define SAY(w, ...) ((w)->out ? pk_text_print((w)->out, __VA_ARGS__) : (void)0)
#define PICK(w, ...) \
    ((const char *[]){__VA_ARGS__})[choose((w), sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))]

static int choose(walk *w, size_t count) {
    w->choices = w->choices * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((w->choices >> 33) % count);
}

static pk_dtype choose_type(walk *w, bool is_integer) {
    return (pk_dtype)(PK_BOOL + choose(w, (size_t)(is_integer ? PK_U64 : w->has_f64 ? PK_F64 : PK_F32)));
}

static bool is_live(const walk *w) {
    return !w->is_skipping && !w->frame->has_broken && !w->frame->has_continued;
}

static scalar expression(walk *w, int depth);

static scalar cast_to(walk *w, pk_dtype type, int depth) {
    SAY(w, "%s(", pk_dtype_name(type));
    const scalar x = expression(w, depth);
    SAY(w, ")");
    return converted(x, type);
}

static scalar integer(walk *w, int depth) {
    return cast_to(w, choose_type(w, true), depth);
}

static scalar *place(walk *w, int depth) {
    const int kind = choose(w, VARIABLES + (depth > 0 ? 2 : 0));
    if (kind < VARIABLES) {
        SAY(w, "%s", names[kind]);
        return &w->frame->variables[kind];
    }
    SAY(w, kind == VARIABLES ? "array[" : "lanes[");
    const uint64_t at = integer(w, depth - 1).bits % ELEMENTS;
    SAY(w, " & 3]");
    return kind == VARIABLES ? &w->frame->array[at] : &w->frame->lanes[at];
}

static scalar constant(walk *w) {
    static const uint64_t edges[] = {0,
                                     1,
                                     2,
                                     7,
                                     31,
                                     64,
                                     127,
                                     255,
                                     0x8000,
                                     INT32_MAX,
                                     0x80000000,
                                     UINT32_MAX,
                                     UINT64_C(1) << 63,
                                     INT64_MAX,
                                     UINT64_MAX,
                                     UINT64_MAX - 4};
    const uint64_t bits = edges[choose(w, sizeof edges / sizeof edges[0])];
    const pk_dtype type = choose_type(w, true);
    SAY(w, "%s(0x%" PRIx64 "ul)", pk_dtype_name(type), bits);
    return integer_scalar(type, bits);
}

/* A bare literal, which adapts to `other`. */
static scalar literal(walk *w, scalar other, bool may_be_real) {
    const int tenths = choose(w, 400) - 200;
    if (!may_be_real || !is_real_type(other.type)) {
        SAY(w, "%d", tenths / 10);
        return integer_scalar(PK_I32, (uint64_t)(tenths / 10));
    }
    SAY(w, "%de-1", tenths);
    return real_scalar(promoted(other).type, tenths / 10.0);
}

/* OpenCL lets a device's quotients and roots be off in their last bits, and llvmpipe's are. */
static const char *quotient(const walk *w) {
    return w->is_exact ? "/" : "-";
}

static bool is_wide_unsigned(pk_dtype type) {
    return type == PK_U32 || type == PK_U64;
}

static scalar binary(walk *w, int depth) {
    const bool needs_integers = choose(w, 2);
    const char *name = needs_integers
                           ? PICK(w, "*", "/", "%", "&", "|", "^", "<<", ">>", "mul_hi")
                           : PICK(w, "+", "-", "+", "-", quotient(w), "<", "<=", ">", ">=", "==", "!=", "min", "max");
    const bool is_call = name[0] == 'm';
    SAY(w, "(%s(", is_call ? name : "");
    const scalar a = needs_integers ? integer(w, depth) : expression(w, depth);
    SAY(w, is_call ? ", " : " %s ", name);
    const bool is_literal = choose(w, 4) == 0 && !(strchr("=!", name[0]) && is_wide_unsigned(a.type));
    const scalar b = is_literal       ? literal(w, a, !needs_integers)
                     : needs_integers ? integer(w, depth)
                                      : expression(w, depth);
    /* The type of such a minimum depends on whether the signed operand is a constant, which is not known here. */
    const bool is_widened = strcmp(name, "min") == 0 && mixes_signs(a, b);
    SAY(w, is_widened ? ") + 0ul)" : "))");
    if (is_literal && a.type == PK_U32 && (int64_t)b.bits < 0 && strchr("/%", name[0]))
        return converted(binary_result(name, converted(a, PK_I64), b), name[0] == '/' ? PK_I64 : PK_U32);
    return is_widened ? converted(binary_result(name, a, b), PK_U64) : binary_result(name, a, b);
}

static scalar unary(walk *w, int depth) {
    const int kind = choose(w, 3);
    const char *name = kind == 0   ? PICK(w, "-", "!", "abs")
                       : kind == 1 ? PICK(w, "~", "popcount", "clz", "ctz")
                                   : PICK(w, "floor", "rint", w->is_exact ? "sqrt" : "floor");
    SAY(w, "%s(", name);
    const scalar x = kind == 0 ? expression(w, depth) : kind == 1 ? integer(w, depth) : cast_to(w, PK_F32, depth);
    SAY(w, ")");
    return unary_result(name, x);
}

static scalar short_product(walk *w, int depth) {
    SAY(w, "(");
    const scalar a = cast_to(w, PK_F16, depth);
    SAY(w, " * ");
    const scalar b = cast_to(w, PK_F16, depth);
    SAY(w, ")");
    return binary_result("*", a, b);
}

/* On a constant, ?: has the type of the side that it takes. So here its condition is never one. */
static scalar conditional(walk *w, int depth) {
    const int kind = choose(w, 3);
    SAY(w, kind == 0 ? "(bool(" : "(");
    const bool condition = is_true(expression(w, depth));
    SAY(w, kind == 0 ? ") != (trace != trace) ? " : kind == 1 ? " && " : " || ");
    const scalar first = expression(w, depth);
    SAY(w, kind == 0 ? " : " : ")");
    if (kind > 0)
        return integer_scalar(PK_BOOL, kind == 1 ? condition && is_true(first) : condition || is_true(first));
    const scalar second = expression(w, depth);
    SAY(w, ")");
    return converted(condition ? first : second,
                     first.type == second.type ? first.type : binary_result("+", first, second).type);
}

static scalar expression(walk *w, int depth) {
    switch (depth > 0 ? choose(w, 12) : 8 + choose(w, 4)) {
    case 0:
    case 1:
    case 2:
    case 3: return binary(w, depth - 1);
    case 4: return unary(w, depth - 1);
    case 5: return choose(w, 2) ? short_product(w, depth - 1) : cast_to(w, choose_type(w, false), depth - 1);
    case 6: return conditional(w, depth - 1);
    case 8: return constant(w);
    default: return *place(w, depth);
    }
}

static uint64_t bits_for_trace(const walk *w, scalar x) {
    if (!is_real_type(x.type))
        return x.bits;
    const float narrow = (float)x.real;
    uint64_t bits = 0;
    memcpy(&bits, w->has_f64 ? (const void *)&x.real : &narrow, w->has_f64 ? sizeof x.real : sizeof narrow);
    return isnan(x.real) ? 1 : bits;
}

static void note(walk *w, scalar x) {
    if (is_live(w))
        w->trace = (w->trace ^ w->trace >> 29) * 1000003 + bits_for_trace(w, x);
}

static const char *noter(pk_dtype type) {
    return is_real_type(type) ? "note_real" : "note";
}

static void store(walk *w, scalar *target, scalar value) {
    if (is_live(w))
        *target = converted(value, target->type);
}

/* The target's text is printed before its type is known, so the assignment's value goes through `auto`. */
static void assignment(walk *w) {
    SAY(w, "{ auto value = ");
    scalar *target = place(w, 2);
    const char *symbol = is_real_type(target->type) ? PICK(w, "", "", "+", "-", quotient(w))
                                                    : PICK(w, "", "", "+", "-", "*", "/", "%", "^", "|", "<<", ">>");
    SAY(w, " %s= ", symbol);
    const scalar value = symbol[0] && !strchr("+-/", symbol[0]) ? integer(w, DEPTH) : expression(w, DEPTH);
    store(w, target, symbol[0] ? binary_result(symbol, *target, value) : value);
    SAY(w, "; %s(trace, value); }\n", noter(target->type));
    note(w, *target);
}

static void vector_assignment(walk *w) {
    const char *symbol = PICK(w, "+", "-", quotient(w), "<");
    SAY(w, "lanes = lanes %s ", symbol);
    const scalar other = expression(w, 2);
    const int shown = choose(w, ELEMENTS);
    SAY(w, "; %s(trace, lanes.%c);\n", noter(w->frame->lanes[0].type), "xyzw"[shown]);
    for (scalar *lane = w->frame->lanes; lane < w->frame->lanes + ELEMENTS; lane++)
        store(w, lane, binary_result(symbol, *lane, other));
    note(w, w->frame->lanes[shown]);
}

static void statement(walk *w, int depth);

static void block(walk *w, int depth, bool is_taken) {
    const bool was_skipping = w->is_skipping;
    w->is_skipping |= !is_taken;
    SAY(w, "{\n");
    for (int count = 1 + choose(w, 2); count > 0; count--)
        statement(w, depth);
    SAY(w, "}\n");
    w->is_skipping = was_skipping;
}

static bool condition(walk *w) {
    SAY(w, "if (");
    const bool holds = is_true(expression(w, 2));
    SAY(w, ") ");
    return holds;
}

static void loop(walk *w, int depth) {
    frame *f = w->frame;
    const frame outer = *f;
    pk_text *out = w->out;
    const bool was_skipping = w->is_skipping;
    const int turns = 1 + choose(w, 3), form = choose(w, 3);
    SAY(w,
        form == 0   ? "for (i32 n = 0; n < %d; n++) "
        : form == 1 ? "{ i32 n = %d; while (n-- > 0) "
                    : "{ i32 n = %d; do ",
        turns);
    const uint64_t choices = w->choices;
    w->is_skipping = !is_live(w);
    f->is_in_loop = true;
    for (int turn = 0; turn < turns; turn++, w->out = NULL) {
        w->choices = choices;
        block(w, depth, true);
        f->has_continued = false;
    }
    w->out = out;
    SAY(w, "%s", form == 0 ? "" : form == 1 ? "}\n" : "while (--n); }\n");
    w->is_skipping = was_skipping;
    f->is_in_loop = outer.is_in_loop, f->has_broken = outer.has_broken, f->has_continued = outer.has_continued;
}

static void selection(walk *w, int depth) {
    frame *f = w->frame;
    const bool was_skipping = w->is_skipping, had_broken = f->has_broken;
    w->is_skipping = !is_live(w);
    SAY(w, "switch (");
    const uint64_t value = integer(w, 2).bits % 4;
    SAY(w, " & 3) {\n");
    const int fallback = choose(w, 3), entry = value < 3 ? (int)value : fallback;
    for (int label = 0; label < 3; label++) {
        SAY(w, label == fallback ? "default: " : "case %d: ", label);
        block(w, depth, label >= entry);
        if (choose(w, 2)) {
            SAY(w, "break;\n");
            f->has_broken |= label >= entry && is_live(w);
        }
    }
    SAY(w, "}\n");
    w->is_skipping = was_skipping;
    f->has_broken = had_broken;
}

/* Declares every variable from the first `given`, which are the parameters. */
static void declare(walk *w, int given) {
    frame *f = w->frame;
    SAY(w, "Pair s;\n");
    for (int k = given; k < VARIABLES; k++) {
        f->variables[k] = converted(f->variables[k % given], w->types[k]);
        SAY(w, "%s %s = %s;\n", strchr(names[k], '.') ? "" : pk_dtype_name(w->types[k]), names[k], names[k % given]);
    }
    const pk_dtype element = w->types[VARIABLES], lane = w->types[VARIABLES + 1];
    SAY(w, "%s array[4] = {a, b, c};\n%sx4 lanes = {d, c, b, a};\n", pk_dtype_name(element), pk_dtype_name(lane));
    for (int k = 0; k < ELEMENTS; k++) {
        f->array[k] = converted(k < 3 ? f->variables[k] : integer_scalar(PK_I32, 0), element);
        f->lanes[k] = converted(f->variables[3 - k], lane);
    }
}

/* `f32 helper(inout u64 trace, inout A a, B b)`, where A and B are the types of the caller's a and b. */
static scalar helper(walk *w, int number, scalar *a, scalar b) {
    walk own = *w;
    frame f = {.variables = {*a, converted(b, w->types[1])}, .callable = number};
    own.is_skipping = !is_live(w);
    own.choices = w->seed * 31 + (uint64_t)number;
    own.frame = &f;
    SAY(&own, "f32 helper%d<A>(inout u64 trace, inout A a, %s b) {\n", number, pk_dtype_name(w->types[1]));
    declare(&own, 2);
    for (int count = 0; count < 3; count++)
        statement(&own, 1);
    SAY(&own, "return ");
    const scalar result = converted(expression(&own, DEPTH), PK_F32);
    SAY(&own, ";\n}\n");
    w->trace = own.trace;
    *a = f.variables[0];
    return result;
}

static void call(walk *w) {
    const int number = choose(w, (size_t)w->frame->callable);
    SAY(w, "c = helper%d(trace, a, ", number);
    const scalar argument = expression(w, 2);
    SAY(w, "); %s(trace, c);\n", noter(w->types[2]));
    pk_text *out = w->out;
    w->out = NULL;
    store(w, &w->frame->variables[2], helper(w, number, &w->frame->variables[0], argument));
    w->out = out;
    note(w, w->frame->variables[2]);
}

static void statement(walk *w, int depth) {
    frame *f = w->frame;
    const int kind = choose(w, depth > 0 ? 14 : 10);
    if (kind == 0) {
        vector_assignment(w);
    } else if (kind == 1 && f->callable > 0) {
        call(w);
    } else if (kind == 2 && f->is_in_loop) {
        const bool jumps = condition(w) && is_live(w), is_break = choose(w, 2);
        SAY(w, is_break ? "break;\n" : "continue;\n");
        *(is_break ? &f->has_broken : &f->has_continued) |= jumps;
    } else if (kind < 10) {
        assignment(w);
    } else if (kind < 12) {
        const bool holds = condition(w);
        block(w, depth - 1, holds);
        SAY(w, "else ");
        block(w, depth - 1, !holds);
    } else {
        (kind == 12 ? loop : selection)(w, depth - 1);
    }
}

uint64_t random_kernel(uint64_t seed, const pk_traits *traits, const int64_t *integers, const float *reals,
                       pk_text *source) {
    frame f = {.callable = HELPERS};
    walk state = {.seed = seed,
                  .choices = seed,
                  .has_f64 = traits->has_f64,
                  .is_exact = !traits->has_loose_f32,
                  .out = source,
                  .frame = &f},
         *w = &state;
    for (int k = 0; k < VARIABLES + 2; k++)
        w->types[k] = choose_type(w, choose(w, 3) == 0);
    SAY(w, "struct Pair { %s first; %s second; };\n", pk_dtype_name(w->types[6]), pk_dtype_name(w->types[7]));
    SAY(w, "void note(inout u64 trace, u64 bits) { trace = (trace ^ trace >> 29) * 1000003 + bits; }\n");
    SAY(w, "void note_real(inout u64 trace, f%d x) { note(trace, isnan(x) ? 1 : bit_cast<u%d>(x)); }\n",
        w->has_f64 ? 64 : 32, w->has_f64 ? 64 : 32);
    w->is_skipping = true;
    for (int number = 0; number < HELPERS; number++) {
        scalar zero = converted(integer_scalar(PK_I32, 0), w->types[0]);
        helper(w, number, &zero, zero);
    }
    w->is_skipping = false;

    SAY(w, "kernel k(u64 traces[:], const i64 integers[:, :], const f32 reals[:, :]) {\nindex item = global_id(0);\n");
    for (int k = 0; k < VARIABLES - 2; k++) {
        const bool is_real = is_real_type(w->types[k]);
        f.variables[k] = converted(
            is_real ? real_scalar(PK_F32, reals[k]) : integer_scalar(PK_I64, (uint64_t)integers[k]), w->types[k]);
        SAY(w, "%s %s = %s[item, %d];\n", pk_dtype_name(w->types[k]), names[k], is_real ? "reals" : "integers", k);
    }
    SAY(w, "u64 trace = 0;\n");
    declare(w, VARIABLES - 2);
    for (int count = 0; count < STATEMENTS; count++)
        statement(w, 2);
    SAY(w, "traces[item] = trace;\n}\n");
    return w->trace;
}
