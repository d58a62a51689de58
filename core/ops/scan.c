#include "core/ops/scan.h"

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/base/value.h"
#include "core/ops/lines.h"
#include "core/ops/operands.h"
#include "core/ops/transfer.h"
#include "core/runtime/memo.h"
#include "core/runtime/program.h"

typedef struct level {
    const pk_scanning *scanning;
    pk_lines lines;
    pk_array x, exponents, out, carries, carried_exponents;
    bool skips;
} level;

static void pass_exponents(pk_arguments *arguments, const level *l, bool finds_totals) {
    const pk_scanning *s = l->scanning;
    pk_pass_constant(arguments, "IS_DOUBLE", pk_needs_f64(s->chosen.value_type));
    pk_pass_constant(arguments, "HAS_EXPONENTS", s->exponents != NULL);
    if (s->exponents)
        pk_pass_array(arguments, "exponents", &l->exponents, !finds_totals);
    if (l->lines.plan.slabs > 1)
        pk_pass_array(arguments, "carried_exponents", &l->carried_exponents, finds_totals);
}

static pk_status launch(const level *l, bool finds_totals) {
    const pk_scanning *s = l->scanning;
    const bool has_slabs = l->lines.plan.slabs > 1, has_neutral = l->skips && s->chosen.neutral.kind;
    pk_arguments arguments;
    arguments.count = 0;
    pk_pass_array(&arguments, "x", &l->x, false);
    pk_pass_type(&arguments, "Value", s->chosen.value_type);
    pk_pass_constant(&arguments, "SKIPS", l->skips);
    pk_pass_constant(&arguments, "SKIPS_TO_NEUTRAL", has_neutral);
    pk_pass_constant(&arguments, "TOTALS", finds_totals);
    pk_pass_constant(&arguments, "HAS_CARRIES", has_slabs && !finds_totals);
    pk_pass_constant(&arguments, "IS_EXCLUSIVE", s->is_exclusive && !finds_totals);
    if (has_neutral)
        pk_pass_number(&arguments, "neutral", s->chosen.neutral);
    if (has_slabs)
        pk_pass_array(&arguments, "carries", &l->carries, finds_totals);
    if (s->chosen.is_scaled)
        pass_exponents(&arguments, l, finds_totals);
    if (!finds_totals)
        pk_pass_all(&arguments, &s->result_arguments);
    if (!finds_totals && s->out)
        pk_pass_array(&arguments, "out", &l->out, true);
    const bool is_scaled = s->chosen.is_scaled;
    const pk_recipe recipe = {.formulas = {s->chosen.combine},
                              .formula_count = 1,
                              .sources = {&pk_source_lines, &pk_source_scan_terms, is_scaled ? &pk_source_scaled : NULL,
                                          is_scaled ? &pk_source_scan_product : &pk_source_scan_plain,
                                          &pk_source_init_check, s->result, &pk_source_scan}};
    return pk_lines_launch(&l->lines, s->name, l->lines.plan.is_across ? "scan_across" : "scan_along", &recipe,
                           &arguments);
}

static pk_status find_carries(level *l) {
    const pk_operator *chosen = &l->scanning->chosen;
    PK_TRY(pk_lines_scratch(&l->lines, &l->carries, chosen->value_type));
    pk_scanning of_totals = {
        .name = l->scanning->name, .chosen = *chosen, .result = &pk_source_result_scan, .out = &l->carries};
    if (chosen->is_scaled) {
        PK_TRY(pk_lines_scratch(&l->lines, &l->carried_exponents, PK_I64));
        of_totals.result = &pk_source_result_scaled;
        of_totals.exponents = &l->carried_exponents;
    }
    PK_TRY(launch(l, true));
    pk_pass_type(&of_totals.result_arguments, "Result", chosen->value_type);
    pk_pass_constant(&of_totals.result_arguments, "HAS_INIT", false);
    return pk_scanning_run(l->lines.queue, &of_totals, &l->carries, 1);
}

pk_status pk_scanning_run(pk_queue *queue, const pk_scanning *s, const pk_array *terms, int axis) {
    level l = {.scanning = s, .x = *terms, .out = s->out ? *s->out : *terms};
    l.skips = pk_layout_has_holes(&terms->layout);
    const pk_dtype type = s->chosen.value_type;
    const int64_t stored_bytes = pk_element_bytes(s->out ? s->out->layout.type : type);
    const pk_line_problem problem = {
        .work = queue->is_reproducible && !pk_is_integer(type) ? PK_LINES_SCAN_IN_ORDER : PK_LINES_SCAN,
        .along = (pk_axis_set)1 << axis,
        .widest = pk_max(pk_max(pk_element_bytes(terms->layout.type), stored_bytes), pk_element_bytes(type) / 2),
        .cost = 4 + 3 * s->chosen.cost};
    PK_TRY(pk_lines_plan(&l.lines, queue, problem, (const pk_layout *const[]){&l.out.layout, &l.x.layout}, 2));
    pk_lines_fold(&l.lines, &l.x);
    pk_lines_fold(&l.lines, &l.out);
    if (s->exponents) {
        l.exponents = *s->exponents;
        pk_lines_fold(&l.lines, &l.exponents);
    }
    if (l.lines.plan.slabs > 1)
        PK_TRY(find_carries(&l));
    return launch(&l, false);
}

static pk_status check_arrays(const pk_queue *queue, const pk_array *out, const pk_array *in, int axis) {
    PK_TRY(pk_array_check(queue, "out", out));
    PK_TRY(pk_array_check(queue, "in", in));
    PK_TRY(pk_check_axis("in", in, axis));
    PK_TRY(pk_check_same_shape("out", out, "in", in));
    return pk_array_check_output("out", out);
}

static pk_status set_up_init(pk_scanning *s, pk_queue *queue, pk_reduce_op op, pk_value init, pk_array *storage) {
    if (s->is_exclusive && init.kind == PK_VALUE_UNSET) {
        if (pk_needs_init(op))
            return pk_fail(PK_ERROR_ARGUMENT, "an exclusive scan by %s needs init, which is its first result",
                           op == PK_CUSTOM ? "a custom operator" : pk_operator_name(op));
        init = s->chosen.neutral;
    }
    const bool has_init = init.kind != PK_VALUE_UNSET;
    pk_pass_constant(&s->result_arguments, "HAS_INIT", has_init);
    pk_pass_type(&s->result_arguments, "Result", has_init ? s->chosen.init_type : s->chosen.value_type);
    if (!has_init)
        return PK_OK;
    PK_TRY(pk_scalar_read(&init, queue, "init", s->chosen.init_type, s->out, storage));
    return pk_operator_pass_init(&s->result_arguments, queue, op, init, s->chosen.init_type, s->out->layout.type,
                                 s->is_exclusive);
}

/* Sums and products that wrap at 32 bits or fewer in the end may do so all along. */
static bool may_wrap_early(pk_reduce_op op, pk_dtype value, pk_dtype out) {
    return (op == PK_SUM || op == PK_PROD) && pk_is_integer(value) && pk_is_integer(out) && out != PK_BOOL &&
           pk_element_bytes(out) <= 4;
}

pk_status pk_run_scan(pk_queue *queue, const pk_array *out, pk_reduce_op op, const pk_array *in, int axis,
                      pk_scan_params params) {
    PK_TRY(pk_operator_check(op, params.combine));
    if (pk_finds_position(op))
        return pk_fail(PK_ERROR_ARGUMENT, "%s is no operator for a scan", pk_operator_name(op));
    PK_TRY(check_arrays(queue, out, in, axis));
    pk_scanning s = {
        .name = "scan", .is_exclusive = params.is_exclusive != 0, .result = &pk_source_result_scan, .out = out};
    pk_array terms = *in, init;
    PK_TRY(pk_operator_read(&s.chosen, queue, op, params.combine, params.program, "in", in->layout.type, out));
    if (may_wrap_early(op, s.chosen.value_type, out->layout.type))
        s.chosen.value_type = PK_U32;
    if (params.init.kind && pk_layout_has_holes(&in->layout))
        pk_operator_allow_no_terms(&s.chosen, op);
    PK_TRY(set_up_init(&s, queue, op, params.init, &init));
    if (pk_layout_count(&out->layout) == 0)
        return PK_OK;
    PK_TRY(pk_copy_unless_in_place(queue, &terms, out)); /* an item loads its elements before it stores them */
    return pk_scanning_run(queue, &s, &terms, axis);
}

static pk_status scan(pk_queue *queue, const pk_array *out, pk_reduce_op op, const pk_array *in, int axis,
                      const pk_scan_params *theirs) {
    PK_TRY(pk_queue_ready(queue));
    pk_scan_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    pk_call_key key;
    pk_key_begin(&key, queue, __func__);
    pk_key_add_word(&key, op);
    pk_key_add_word(&key, (uint64_t)axis);
    pk_key_add_word(&key, (uint64_t)params.is_exclusive);
    pk_key_add_word(&key, pk_program_sources(params.program).id);
    pk_key_add_text(&key, params.combine);
    pk_key_add_array(&key, out);
    pk_key_add_array(&key, in);
    pk_key_add_value(&key, &params.init);
    pk_status status;
    if (pk_memo_run(&queue->memo, &key, &status))
        return status;
    return pk_memo_keep(queue->memo, &key, pk_run_scan(queue, out, op, in, axis, params));
}

pk_status pk_scan(pk_queue *queue, pk_array *out, pk_reduce_op op, const pk_array *in, int axis,
                  const pk_scan_params *params) {
    return pk_queue_finish(queue, __func__, scan(queue, out, op, in, axis, params));
}
