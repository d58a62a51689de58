/* Random kernels with barriers and group operations under conditions, in loops and in helpers, among jumps and
 * statements that only some items run. One walk prints a kernel, and evaluates it for one whole group. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/base/text.h"
#include "tests/support/sample.h"

enum { GROUPS = 6, LARGEST_GROUP = 64 };

typedef struct walk {
    uint64_t choices;
    pk_text *out; /* NULL while nothing is printed */
    uint32_t group, size, turn, values[LARGEST_GROUP], outputs[LARGEST_GROUP];
    bool is_skipping, has_returned, has_broken, has_continued, is_in_loop;
} walk;

#define SAY(w, ...) ((w)->out ? pk_text_print((w)->out, __VA_ARGS__) : (void)0)

static uint32_t choose(walk *w, uint32_t count) {
    w->choices = w->choices * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(w->choices >> 33) % count;
}

static bool is_live(const walk *w) {
    return !w->is_skipping && !w->has_returned && !w->has_broken && !w->has_continued;
}

static void plain_statement(walk *w) {
    static const char *const texts[] = {
        "for (u32 j = me; j < 3; j++) v += 10;",
        "if (me == 1) y[global_id(0)] += 100;",
        "{ u32 was = v; barrier(); v = was * 3 + me; }",
        "near[me] = v; barrier(); v += near[(me + 1) % u32(group_size(0))]; barrier();",
        "v += group_sum(v);",
        "v = group_scan(v, +);",
        "v = if_even(v, g);",
    };
    const uint32_t kind = choose(w, LENGTH(texts));
    SAY(w, "%s\n", texts[kind]);
    uint32_t old[LARGEST_GROUP], sum = 0, prefix = 0;
    memcpy(old, w->values, sizeof old);
    for (uint32_t me = 0; me < w->size; me++)
        sum += old[me];
    for (uint32_t me = 0; me < w->size && is_live(w); me++) {
        const uint32_t v = old[me];
        prefix += v;
        const uint32_t results[] = {v + (me < 3 ? 10 * (3 - me) : 0),
                                    v,
                                    v * 3 + me,
                                    v + old[(me + 1) % w->size],
                                    v + sum,
                                    prefix,
                                    w->group % 2 ? v + 1
                                    : me % 2     ? sum
                                                 : sum + 2};
        w->values[me] = results[kind];
        w->outputs[me] += kind == 1 && me == 1 ? 100 : 0;
    }
}

static bool condition(walk *w) {
    const uint32_t divisor = 2 + choose(w, 2), rest = choose(w, divisor);
    SAY(w, "if ((g + turn) %% %" PRIu32 " == %" PRIu32 ") ", divisor, rest);
    return (w->group + w->turn) % divisor == rest;
}

static void statement(walk *w, int depth);

static void block(walk *w, int depth, bool is_taken) {
    const bool was_skipping = w->is_skipping;
    w->is_skipping |= !is_taken;
    SAY(w, "{\n");
    for (uint32_t count = 1 + choose(w, 3); count > 0; count--)
        statement(w, depth);
    SAY(w, "}\n");
    w->is_skipping = was_skipping;
}

static void loop(walk *w, int depth) {
    const walk outer = *w;
    SAY(w, "for (u32 turn = 0; turn < g %% 3; turn++) ");
    w->is_skipping = !is_live(w);
    w->is_in_loop = true;
    for (w->turn = 0; w->turn < 2; w->turn++, w->out = NULL) {
        w->choices = outer.choices;
        block(w, depth, w->turn < w->group % 3);
        w->has_continued = false;
    }
    w->out = outer.out, w->turn = outer.turn, w->is_skipping = outer.is_skipping, w->is_in_loop = outer.is_in_loop;
    w->has_broken = outer.has_broken, w->has_continued = outer.has_continued;
}

static void statement(walk *w, int depth) {
    const uint32_t kind = choose(w, depth > 0 ? 10 : 6);
    if (kind == 0) {
        const uint32_t jump = w->is_in_loop ? choose(w, 3) : 0;
        const bool jumps = condition(w) && is_live(w);
        SAY(w, "%s;\n", jump == 0 ? "{ y[global_id(0)] += v; return; }" : jump == 1 ? "break" : "continue");
        *(jump == 0 ? &w->has_returned : jump == 1 ? &w->has_broken : &w->has_continued) |= jumps;
    } else if (kind < 6) {
        plain_statement(w);
    } else if (kind < 9) {
        const bool holds = condition(w);
        block(w, depth - 1, holds);
        if (kind > 6) {
            SAY(w, "else ");
            block(w, depth - 1, !holds);
        }
    } else {
        loop(w, depth - 1);
    }
}

static void walk_kernel(walk *w) {
    SAY(w, "u32 if_even(u32 v, u32 g) { if (g %% 2) return v + 1; v = group_sum(v);"
           " if (local_id(0) %% 2) return v; return v + 2; }\n"
           "kernel k(u32 y[:]) {\nlocal u32 near[64]; u32 me = local_id(0), g = group_id(0), v = me + g, turn = 0;\n");
    for (uint32_t me = 0; me < w->size; me++)
        w->values[me] = me + w->group;
    for (int count = 0; count < 4; count++)
        statement(w, 2);
    SAY(w, "y[global_id(0)] += v;\n}\n");
}

static void run_random_kernel(void) {
    const walk start = {.choices = (uint64_t)random_below(INT64_MAX), .size = RANDOM_CHOICE(uint32_t, 3, 8, 64)};
    pk_text text = {0};
    walk w = start;
    w.out = &text;
    walk_kernel(&w);
    const char *source = memcpy(keep_memory(text.length + 1), text.data, text.length);
    pk_text_free(&text);

    pk_array *y = filled(PK_U32, PK_SHAPE((int64_t)GROUPS * start.size), 0);
    OK(run_kernel(source, pk_array_count(y), start.size, PK_ARGS(ARG(y))));
    const uint32_t *got = contents_of(y);
    for (uint32_t group = 0; group < GROUPS; group++) {
        w = start;
        w.group = group;
        walk_kernel(&w);
        for (uint32_t me = 0; me < w.size; me++) {
            if (*got++ != w.outputs[me] + w.values[me]) {
                fputs(source, stderr);
                FAIL("with PK_TEST_SEED=%d, item %" PRIu32 " of group %" PRIu32 " is wrong", current_seed, me, group);
            }
        }
    }
}

static void random_kernels_with_barriers_under_conditions_agree_with_the_host(void **state) {
    for_each_seed(run_random_kernel, 6, 60);
}

/* Left to run their barriers itself, PoCL 3.1 gives wrong numbers for the first, hangs in the second, and crashes in
 * the third. */
static void the_smallest_such_kernels_are_right(void **state) {
    pk_array *y = filled(PK_I32, PK_SHAPE(8), 0);
    OK(run_kernel("kernel k(i32 y[:], i32 n) { if (group_id(0) == 0) return; i32 v = 1;"
                  "  if (n > 0) { barrier(); for (index j = local_id(0); j < 3; j++) v += 10; } y[global_id(0)] = v; }",
                  8, 4, PK_ARGS(ARG(y), ARG(1))));
    HOLDS(y, 0, 0, 0, 0, 31, 21, 11, 1);
    OK(run_kernel("kernel k(i32 y[:]) { i32 v = local_id(0);"
                  "  if (group_id(0) == 0) v = group_sum(v); else v = group_max(v); y[global_id(0)] = v; }",
                  8, 4, PK_ARGS(ARG(y))));
    HOLDS(y, 6, 6, 6, 6, 3, 3, 3, 3);
    OK(run_kernel("kernel k(i32 y[:], i32 n) { i32 v = 1; if (n > 3) { if (n > 4) return; } else {"
                  "  v += group_sum(v); if (local_id(0) == 1) y[global_id(0)] += 100; } y[global_id(0)] += v; }",
                  8, 8, PK_ARGS(ARG(y), ARG(1))));
    HOLDS(y, 15, 115, 15, 15, 12, 12, 12, 12);
}

static void helpers_with_barriers_take_every_kind_of_argument_in_groups_of_three_dimensions(void **state) {
    pk_array *y = filled(PK_I32, PK_SHAPE(2, 2, 3), 0);
    OK(pk_launch(
        q,
        program_of(
            "struct P { i32 a[2]; };"
            "P inner(i32 own[:], inout i32 count) { count += group_sum(own[1]); own[0]++; return {{count}}; }"
            "i32 outer(i32 own[:], P p) { i32 n = p.a[1]; p = inner(own, n); return p.a[0] + n; }"
            "kernel k(i32 y[:, :, :]) { i32 own[2] = {100 * local_id(0) + 10 * local_id(1) + local_id(2), 1};"
            "  i32 total = 0; switch (group_id(2)) { case 0: total = outer(own, P{{0, 2}}); default: barrier(); }"
            "  if (in_range()) y[global_id(0), global_id(1), global_id(2)] = 1000 * total + own[0]; }"),
        "k", PK_SHAPE(2, 2, 3), PK_ARGS(ARG(y)), PK_PARAMS(pk_launch_params, .group = {2, 2, 2})));
    HOLDS(y, 20001, 20002, 0, 20011, 20012, 10, 20101, 20102, 100, 20111, 20112, 110);
}

SUITE(barriers, TEST(helpers_with_barriers_take_every_kind_of_argument_in_groups_of_three_dimensions),
      TEST(the_smallest_such_kernels_are_right),
      TEST(random_kernels_with_barriers_under_conditions_agree_with_the_host));
