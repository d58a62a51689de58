/* `index` has the results of 64-bit arithmetic, though most of it is done in 32 bits. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/base/text.h"
#include "tests/support/sample.h"

/* A random kernel is a tree, which is printed once and evaluated on the host for each item. */
enum { VARIABLES = 5, GIVEN = 6, ITEMS = 96, GROUP = 32, TABLE = 16, TURNS = 3, STATEMENTS = 12, RUNS = 12 };

static const char *const given_names[GIVEN] = {"global_id(0)", "local_id(0)", "group_id(0)", "size(wide, 0)", "m", "n"};

typedef enum kind {
    CONSTANT,
    GIVEN_VALUE,
    VARIABLE,
    OPERATOR,
    FUNCTION,
    CHOICE,
    LOOKUP,
    ASSIGN,
    NOTE,
    IF,
    LOOP,
    EXIT
} kind;

typedef struct node {
    kind kind;
    const char *text;
    int64_t number;
    const struct node *a, *b, *c, *next;
} node;

static node *made(node filled) {
    node *n = keep_memory(sizeof *n);
    *n = filled;
    return n;
}

static int64_t edge(void) {
    const int64_t size = RANDOM_CHOICE(int64_t, 0, 1, 2, 3, 31, 46341, 65536, 1 << 29, (1 << 30) - 1, 1 << 30);
    return random_below(4) ? size : -size;
}

static const node *variable(void) {
    return made((node){VARIABLE, .number = random_below(VARIABLES)});
}

static const node *expression(int depth);

static const node *comparison(int depth) {
    const char *symbol = RANDOM_CHOICE(const char *, "<", "<", "<=", ">", ">=", "==", "!=");
    const node *left = random_below(3) ? variable() : expression(depth);
    return made((node){OPERATOR, symbol, .a = left, .b = expression(depth)});
}

static const node *condition(int depth) {
    const node *first = comparison(depth);
    if (random_below(3))
        return first;
    const char *symbol = RANDOM_CHOICE(const char *, "&&", "||");
    return made((node){OPERATOR, symbol, .a = first, .b = comparison(depth)});
}

static const node *expression(int depth) {
    node n = {.kind = (kind)random_below(depth > 0 ? LOOKUP + 4 : OPERATOR)};
    n.kind = n.kind > LOOKUP ? OPERATOR : n.kind;
    if (n.kind < OPERATOR) {
        n.number = n.kind != CONSTANT ? random_below(n.kind == VARIABLE ? VARIABLES : GIVEN)
                   : random_below(8)  ? edge()
                                      : INT32_MAX + random_below(3) - 1;
        return made(n);
    }
    n.text = n.kind == OPERATOR
                 ? RANDOM_CHOICE(const char *, "+", "+", "-", "-", "*", "*", "/", "%", "&", "|", "^", "<<", ">>")
                 : RANDOM_CHOICE(const char *, "min", "max", "abs", "gap", "cut", "cut_unsigned", "rounded");
    n.a = expression(depth - 1);
    n.b = expression(depth - 1);
    n.c = n.kind == CHOICE ? condition(depth - 1) : NULL;
    return made(n);
}

static const node *statements(int count, int depth, bool is_in_loop) {
    if (count == 0)
        return NULL;
    node n = {.kind = depth > 0    ? RANDOM_CHOICE(kind, ASSIGN, NOTE, NOTE, IF, LOOP)
                      : is_in_loop ? RANDOM_CHOICE(kind, ASSIGN, NOTE, NOTE, EXIT)
                                   : RANDOM_CHOICE(kind, ASSIGN, NOTE, NOTE),
              .number = random_below(VARIABLES)};
    if (n.kind == LOOP) {
        const node *counter = made((node){VARIABLE, .number = n.number});
        const bool ascends = random_below(3);
        n.a = made((node){OPERATOR, ascends ? "<" : ">=", .a = counter, .b = expression(1)});
        n.c = made((node){OPERATOR, ascends ? "+" : "-", .a = counter, .b = expression(0)});
    } else {
        n.a = n.kind == IF || n.kind == EXIT ? condition(1) : expression(n.kind == NOTE ? 3 : 1);
    }
    if (n.kind == IF || n.kind == LOOP)
        n.b = statements(2, depth - 1, is_in_loop || n.kind == LOOP);
    if (n.kind == IF)
        n.c = statements(1, depth - 1, is_in_loop);
    n.next = statements(count - 1, depth, is_in_loop);
    return made(n);
}

static void print(pk_text *out, const char *format, const node *n);

static void print_node(pk_text *out, const node *n) {
    static const char *const formats[] = {
        [CONSTANT] = "index(#)",
        [VARIABLE] = "v#",
        [OPERATOR] = "(A @ B)",
        [FUNCTION] = "@(A, B)",
        [CHOICE] = "(C ? A : B)",
        [LOOKUP] = "table[(A & 15) + B - B]",
        [ASSIGN] = "v# = A;\n",
        [NOTE] = "trace = trace * 31 + A;\n",
        [IF] = "if (A) {\nB} else {\nC}\n",
        [LOOP] = "for (i32 turn = 0; A; v# = C) {\nif (turn++ == 3) break;\nB}\n",
        [EXIT] = "if (A) break;\n",
    };
    if (n->kind == GIVEN_VALUE)
        pk_text_print(out, "%s", given_names[n->number]);
    else
        print(out, n->kind == FUNCTION && strcmp(n->text, "abs") == 0 ? "abs(A)" : formats[n->kind], n);
}

/* A, B and C stand for the parts, # for the number and @ for the text. */
static void print(pk_text *out, const char *format, const node *n) {
    for (; *format; format++) {
        if (*format == '#')
            pk_text_print(out, "%" PRId64, n->number);
        else if (*format == '@')
            pk_text_print(out, "%s", n->text);
        else if (!strchr("ABC", *format))
            pk_text_add(out, format, 1);
        else
            for (const node *part = *format == 'A' ? n->a : *format == 'B' ? n->b : n->c; part; part = part->next)
                print_node(out, part);
    }
}

typedef struct item {
    int64_t given[GIVEN], variables[VARIABLES];
    uint64_t trace;
} item;

static int64_t applied(const char *name, int64_t a, int64_t b) {
    const uint64_t x = (uint64_t)a, y = (uint64_t)b;
    const struct {
        const char *name;
        uint64_t result;
    } results[] = {
        {"+", x + y},
        {"-", x - y},
        {"*", x * y},
        {"/", b == 0    ? 0
              : b == -1 ? 0 - x
                        : (uint64_t)(a / b)},
        {"%", b == 0 || b == -1 ? 0 : (uint64_t)(a % b)},
        {"&", x & y},
        {"|", x | y},
        {"^", x ^ y},
        {"<<", x << (y & 63)},
        {">>", (uint64_t)(a >> (y & 63))},
        {"<", a < b},
        {"<=", a <= b},
        {">", a > b},
        {">=", a >= b},
        {"==", a == b},
        {"!=", a != b},
        {"&&", a && b},
        {"||", a || b},
        {"min", a < b ? x : y},
        {"max", a > b ? x : y},
        {"abs", a < 0 ? 0 - x : x},
        {"gap", a < b ? y - x : x - y},
        {"cut", (uint64_t)(int32_t)(uint32_t)x + y},
        {"cut_unsigned", (uint32_t)x - y},
        {"rounded", (float)a < (float)b},
    };
    int i = 0;
    while (strcmp(results[i].name, name) != 0)
        i++;
    return (int64_t)results[i].result;
}

static int64_t table_entry(int64_t at) {
    return (at - 5) * (INT64_C(1) << 2 * at);
}

static int64_t value_of(const item *it, const node *n) {
    switch (n->kind) {
    case CONSTANT: return n->number;
    case GIVEN_VALUE: return it->given[n->number];
    case VARIABLE: return it->variables[n->number];
    case CHOICE: return value_of(it, value_of(it, n->c) ? n->a : n->b);
    case LOOKUP: return table_entry(value_of(it, n->a) & (TABLE - 1));
    default: return applied(n->text, value_of(it, n->a), value_of(it, n->b));
    }
}

/* Returns false at a break. */
static bool run(item *it, const node *n) {
    for (; n; n = n->next) {
        const int64_t value = value_of(it, n->a);
        if (n->kind == ASSIGN)
            it->variables[n->number] = value;
        if (n->kind == NOTE)
            it->trace = it->trace * 31 + (uint64_t)value;
        if ((n->kind == EXIT && value) || (n->kind == IF && !run(it, value ? n->b : n->c)))
            return false;
        for (int turn = 0; n->kind == LOOP && value_of(it, n->a) && turn < TURNS && run(it, n->b); turn++)
            it->variables[n->number] = value_of(it, n->c);
    }
    return true;
}

static const char *source_of(const node *const *starts, const node *body) {
    pk_text text = {0};
    pk_text_print(&text, "index gap(index a, index b) { if (a < b) return b - a; return a - b; }\n"
                         "index cut(index a, index b) { return i32(a) + b; }\n"
                         "index cut_unsigned(index a, index b) { return u32(a) - b; }\n"
                         "index rounded(index a, index b) { return f32(a) < f32(b); }\n"
                         "kernel k(u64 traces[:], const i64 table[:], const u8 wide[:], index m, index n) {\n"
                         "u64 trace = 0;\nindex v0, v1, v2, v3, v4;\n");
    for (int v = 0; v < VARIABLES; v++)
        print(&text, "v# = A;\n", &(node){.number = v, .a = starts[v]});
    print(&text, "Atraces[global_id(0)] = trace;\n}\n", &(node){.a = body});
    char *source = keep_memory(text.length + 1);
    snprintf(source, text.length + 1, "%s", pk_text_string(&text));
    pk_text_free(&text);
    return source;
}

static void run_random_kernel(void) {
    const node *starts[VARIABLES], *body = statements(STATEMENTS, 2, false);
    for (int v = 0; v < VARIABLES; v++)
        starts[v] = expression(v % 2);
    const char *source = source_of(starts, body);
    int64_t entries[TABLE];
    for (int i = 0; i < TABLE; i++)
        entries[i] = table_entry(i);
    pk_array *table = array_from(PK_I64, PK_SHAPE(TABLE), entries), *traces = array_from(PK_U64, PK_SHAPE(ITEMS), NULL);

    for (int turn = 0; turn < RUNS; turn++) {
        const int64_t m = turn == 0 ? INT64_C(1) << 40 : edge(), n = edge();
        const int64_t size = RANDOM_CHOICE(int64_t, 2, 46341, 1 << 30);
        OK(run_kernel(
            source, ITEMS, GROUP,
            PK_ARGS(ARG(traces), ARG(table), ARG(broadcast_of(SCALAR(PK_U8, 0), PK_SHAPE(size))), ARG(m), ARG(n))));
        const uint64_t *got = contents_of(traces);
        for (int i = 0; i < ITEMS; i++) {
            item it = {.given = {i, i % GROUP, i / GROUP, size, m, n}};
            for (int v = 0; v < VARIABLES; v++)
                it.variables[v] = value_of(&it, starts[v]);
            run(&it, body);
            if (got[i] != it.trace) {
                fputs(source, stderr);
                FAIL("with PK_TEST_SEED=%d, item %d of the kernel above differs from the host in run %d", current_seed,
                     i, turn);
            }
        }
    }
}

static void random_index_arithmetic_matches_64_bits_on_the_host(void **state) {
    for_each_seed(run_random_kernel, 12, 150);
}

static void the_square_of_an_index_does_not_overflow(void **state) {
    enum { N = 100000 };
    pk_array *y = array_of(PK_F32, PK_SHAPE(N), NULL), *total = SCALAR(PK_F32, 0);
    OK(run_kernel("kernel k(f32 y[:]) { auto n = global_id(0) + 1; y[n - 1] = 1.0 / (n * n); }", N, 0,
                  PK_ARGS(ARG(y))));
    OK(pk_reduce(q, total, PK_SUM, "y", PK_ARGS(PK_ARG("y", y)), NULL));
    assert_true(fabs(*(float *)contents_of(total) - 1.644924) < 1e-5);
}

static void an_index_has_64_bits_wherever_it_is_kept(void **state) {
    const char *source = "struct Span { index first, last; };\n"
                         "void square(inout index n) { n *= n; }\n"
                         "kernel k(index y[:], const Span span) {\n"
                         "    index own[2] = {size(y, 0) << 30, span.last}, n = 1 << 20;\n"
                         "    local index shared;\n"
                         "    if (local_id(0) == 0) shared = global_size(0) << 33;\n"
                         "    barrier();\n"
                         "    square(n);\n"
                         "    index total = group_sum(group_size(0) << 28);\n"
                         "    index all[5] = {own[0], own[1], shared, n, total};\n"
                         "    y[global_id(0)] = all[global_id(0)];\n"
                         "}";
    const int64_t span[] = {0, INT64_C(7) << 40};
    pk_array *y = array_of(PK_I64, PK_SHAPE(5), NULL);
    OK(run_kernel(source, 5, 5, PK_ARGS(ARG(y), ARG(pk_struct_value(span, sizeof span)))));
    HOLDS(y, 5 * 0x1p30, 7 * 0x1p40, 5 * 0x1p33, 0x1p40, 25 * 0x1p28);
}

static void an_index_has_64_bits_in_formulas_and_their_helpers(void **state) {
    pk_array *x = VECTOR(PK_I32, 100000, -70000), *y = VECTOR(PK_I64, 0, 0);
    OK(pk_map(q, "index n = x; y = n * n + cube(x)", PK_ARGS(PK_ARG("y", y), PK_ARG("x", x)),
              PK_PARAMS(pk_map_params, .program = program_of("index cube(index n) { return n * n * n; }"))));
    HOLDS(y, 1e10 + 1e15, 49e8 - 343e12);
}

SUITE(indices, TEST(random_index_arithmetic_matches_64_bits_on_the_host),
      TEST(the_square_of_an_index_does_not_overflow), TEST(an_index_has_64_bits_wherever_it_is_kept),
      TEST(an_index_has_64_bits_in_formulas_and_their_helpers));
