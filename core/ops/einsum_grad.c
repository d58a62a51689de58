/* Gradients. The one of A in A B is conj(alpha) g B^H, which is the conjugate of alpha conj(g) B^T. So the steps start
 * from the conjugated cotangent and are those of any contraction, and each gradient is conjugated as it is written. */
#include <polykern/matvec.h>

#include "core/base/value.h"
#include "core/layout/overlap.h"
#include "core/ops/einsum_run.h"
#include "core/ops/map.h"
#include "core/ops/matvec.h"
#include "core/ops/scatter_add.h"
#include "core/ops/transfer.h"
#include "core/runtime/memo.h"
#include "core/runtime/script.h"

typedef struct backward {
    pk_einsum_call *call;
    const pk_array *cotangent;
    bool adds;
    pk_einsum_run run;
} backward;

static pk_status has_repeats(const pk_array *array, bool *repeats) {
    *repeats = false;
    for (int i = 0; i < array->layout.rank && !*repeats; i++)
        PK_TRY(pk_axis_repeats(&array->layout.axes[i], repeats));
    return PK_OK;
}

static pk_status check_gradient(const backward *b, int index) {
    const pk_array *gradient = b->call->gradients[index], *operand = b->call->operands[index];
    const pk_operand_name name = pk_einsum_name(b->call, "the gradient of ", index);
    PK_TRY(pk_array_check(b->call->queue, name.text, gradient));
    const pk_shape shape = pk_shape_of(&gradient->layout), wanted = pk_shape_of(&operand->layout);
    if (!pk_shapes_equal(&shape, &wanted))
        return pk_fail(PK_ERROR_ARGUMENT, "%s has shape %s, but must have %s", name.text, pk_shape_show(shape).text,
                       pk_shape_show(wanted).text);
    if (pk_is_complex(operand->layout.type) ? !pk_is_complex(gradient->layout.type)
                                            : pk_is_integer(gradient->layout.type))
        return pk_fail(PK_ERROR_ARGUMENT, "%s holds %s, but must be %s", name.text,
                       pk_dtype_name(gradient->layout.type),
                       pk_is_complex(operand->layout.type) ? "complex" : "real or complex");
    bool repeats, overlaps = false;
    PK_TRY(has_repeats(gradient, &repeats));
    if (repeats && !b->adds && pk_shape_count(&shape) > 0)
        return pk_fail(PK_ERROR_ARGUMENT, "%s names an element twice, so it can only be added to, with a beta of 1",
                       name.text);
    for (int k = 0; k < index && !b->adds; k++) {
        if (b->call->gradients[k])
            PK_TRY(pk_arrays_overlap(b->call->gradients[k], gradient, &overlaps));
        if (overlaps)
            return pk_fail(PK_ERROR_ARGUMENT, "%s overlaps that of %s, so they can only be added to, with a beta of 1",
                           name.text, pk_einsum_name(b->call, "", k).text);
    }
    return repeats ? pk_array_check_writable(name.text, gradient) : pk_array_check_output(name.text, gradient);
}

static pk_status check_arguments(backward *b) {
    pk_einsum_call *call = b->call;
    const pk_value beta = call->params.beta;
    b->adds = pk_is_host_number(beta, 1);
    if (!b->adds && beta.kind != PK_VALUE_UNSET && !pk_is_host_number(beta, 0))
        return pk_fail(PK_ERROR_ARGUMENT,
                       "beta must be a number on the host: 0 to overwrite the gradients, or 1 to add");
    PK_TRY(pk_einsum_label(call));
    PK_TRY(pk_array_check(call->queue, "the cotangent", b->cotangent));
    call->total = pk_common_type(pk_common_type(call->total, b->cotangent->layout.type), PK_F32);
    for (int i = 0; i < call->count; i++) {
        if (!call->gradients[i])
            continue;
        PK_TRY(check_gradient(b, i));
        call->total = pk_total_type(call->total, call->gradients[i]->layout.type, pk_queue_traits(call->queue));
    }
    return pk_einsum_connect(call, "the cotangent", b->cotangent);
}

static pk_status want_gradient(const backward *b, int index) {
    pk_einsum_call *call = b->call;
    pk_vertex *vertex = &call->network.vertices[index];
    bool repeats, needs_copy;
    pk_einsum_want_gradient(call, index);
    PK_TRY(has_repeats(call->gradients[index], &repeats));
    PK_TRY(pk_diagonal_needs_copy(call->queue, pk_einsum_name(call, "the gradient of ", index).text,
                                  call->gradients[index], &call->labelling.terms[index], &needs_copy));
    vertex->is_indirect |= repeats || pk_layout_has_holes(&call->gradients[index]->layout);
    return pk_decide_need(call->queue, "a gradient that names an element twice", &vertex->is_indirect);
}

static pk_status clear(pk_queue *queue, const pk_array *array) {
    return pk_run_map(queue, "out = 0", PK_ARGS(PK_ARG("out", array)));
}

static pk_status write_values(const backward *b, const pk_array *to, const pk_array *values) {
    return b->adds ? pk_run_scatter_add(b->call->queue, to, values) : pk_run_copy(b->call->queue, to, values);
}

/* The adjoint with the target's axes. It is broadcast along those that the operand alone was summed over. */
static pk_status spread_adjoint(const backward *b, int index, const pk_tensor *adjoint, const pk_tensor *target,
                                pk_array *values) {
    pk_array_assign(values, &adjoint->array);
    values->layout.rank = target->array.layout.rank;
    for (int k = 0; k < values->layout.rank; k++) {
        const pk_axis *own = pk_tensor_axis(adjoint, target->labels[k]);
        values->layout.axes[k] = (pk_axis){.size = target->array.layout.axes[k].size, .stride = own ? own->stride : 0};
        PK_TRY(pk_axis_inherit_holes(b->call->queue, &values->layout.axes[k],
                                     pk_tensor_axis(&b->run.tensors[index], target->labels[k]), NULL));
    }
    if (pk_is_complex(b->call->operands[index]->layout.type))
        pk_conjugate(values);
    else if (pk_is_complex(values->layout.type))
        pk_array_take_member(values, 0, pk_real_type(values->layout.type));
    return PK_OK;
}

/* From an operand's adjoint to the caller's array. Off a diagonal, and where the operand is absent, the gradient is 0.
 */
static pk_status deliver(const backward *b, int index, const pk_tensor *adjoint) {
    pk_queue *queue = b->call->queue;
    const pk_labels *term = &b->call->labelling.terms[index];
    const pk_array *gradient = b->call->gradients[index];
    bool needs_copy;
    PK_TRY(pk_diagonal_needs_copy(queue, "a gradient", gradient, term, &needs_copy));
    pk_array dense, values;
    const pk_shape shape = pk_shape_of(&gradient->layout);
    if (needs_copy)
        PK_TRY(pk_array_scratch(&dense, queue, pk_sum_type(gradient->layout.type), &shape));
    pk_tensor target;
    pk_tensor_view(&target, needs_copy ? &dense : gradient, term);
    PK_TRY(spread_adjoint(b, index, adjoint, &target, &values));
    if (needs_copy) {
        PK_TRY(clear(queue, &dense));
        PK_TRY(pk_run_copy(queue, &target.array, &values));
        return write_values(b, gradient, &dense);
    }
    if (!b->adds && (pk_einsum_has_diagonal(b->call, index) || pk_layout_has_holes(&values.layout)))
        PK_TRY(clear(queue, gradient));
    return write_values(b, &target.array, &values);
}

static pk_status run_stage(backward *b, const pk_stage *stage, pk_value alpha) {
    pk_tensor direct;
    if (stage->out == PK_NO_TENSOR) {
        pk_tensor_view(&direct, b->call->gradients[stage->gradient], &b->call->labelling.terms[stage->gradient]);
        pk_conjugate(&direct.array);
    }
    PK_TRY(pk_einsum_step(&b->run, stage, &direct, alpha, pk_integer(b->adds)));
    if (stage->gradient == PK_NO_TENSOR || stage->out == PK_NO_TENSOR)
        return PK_OK;
    const pk_scratch_mark mark = pk_scratch_mark_here(b->call->queue);
    PK_TRY(deliver(b, stage->gradient, &b->run.tensors[stage->out]));
    pk_scratch_rewind(b->call->queue, mark);
    return PK_OK;
}

static pk_status run_stages(backward *b, pk_value alpha) {
    pk_einsum_call *call = b->call;
    PK_TRY(pk_einsum_start(&b->run, call, b->cotangent));
    pk_conjugate(&b->run.tensors[call->count].array);
    pk_array alpha_copy;
    if (alpha.kind == PK_VALUE_ARRAY) {
        pk_array_assign(&alpha_copy, alpha.array);
        PK_TRY(pk_copy_if_overwritten(call, &alpha_copy));
        alpha.array = &alpha_copy;
    }
    for (int i = 0; i < call->schedule.stage_count; i++)
        PK_TRY(run_stage(b, &call->schedule.stages[i], alpha));
    return PK_OK;
}

static pk_status differentiate(backward *b) {
    pk_einsum_call *call = b->call;
    PK_TRY(check_arguments(b));
    const pk_value alpha = call->params.alpha;
    if (alpha.kind != PK_VALUE_UNSET)
        PK_TRY(pk_scalar_check(alpha, call->queue, "alpha", call->total));
    call->network.is_gradient = true;
    for (int i = 0; i < call->count; i++)
        if (call->gradients[i])
            PK_TRY(want_gradient(b, i));
    PK_TRY(pk_einsum_schedule(call, b->cotangent, false));
    bool is_empty = pk_einsum_is_empty(call);
    PK_TRY(pk_decide_need(call->queue, "a sum of no terms", &is_empty));
    if (!is_empty)
        return run_stages(b, alpha);
    for (int i = 0; i < call->count && !b->adds; i++)
        if (call->gradients[i])
            PK_TRY(clear(call->queue, call->gradients[i]));
    return PK_OK;
}

static pk_status recall_or_differentiate(backward *b, const pk_einsum_params *params) {
    pk_einsum_call *call = b->call;
    PK_TRY(pk_einsum_begin(call, params));
    if (!call->gradients)
        return pk_fail(PK_ERROR_ARGUMENT, "the list of gradients is NULL");
    pk_call_key key;
    pk_einsum_key(&key, call, __func__);
    pk_key_add_array(&key, b->cotangent);
    for (int i = 0; i < call->count; i++)
        pk_key_add_value(
            &key, &(pk_value){call->gradients[i] ? PK_VALUE_ARRAY : PK_VALUE_UNSET, .array = call->gradients[i]});
    pk_status status;
    if (pk_memo_run(&call->queue->memo, &key, &status))
        return status;
    return pk_memo_keep(call->queue->memo, &key, differentiate(b));
}

static pk_status einsum_grad(pk_einsum_call *call, const pk_array *cotangent, const pk_einsum_params *params) {
    const pk_status status = recall_or_differentiate(&(backward){call, .cotangent = cotangent}, params);
    pk_einsum_end(call);
    return status;
}

pk_status pk_einsum_grad(pk_queue *queue, pk_array *const *gradients, const char *subscripts, int count,
                         pk_array *const *operands, const pk_array *cotangent, const pk_einsum_params *params) {
    pk_einsum_call call = {queue, subscripts, count, operands, .gradients = gradients};
    return pk_queue_finish(queue, __func__, einsum_grad(&call, cotangent, params));
}

static pk_status matvec_grad(pk_queue *queue, pk_array *const *gradients, const pk_array *A, const pk_array *x,
                             const pk_array *cotangent, const pk_matvec_params *theirs) {
    PK_TRY(pk_queue_ready(queue));
    pk_matvec_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    if (params.structure != PK_GENERAL)
        return pk_fail(PK_ERROR_ARGUMENT, "there is a gradient only for a general matrix, and not for one triangle");
    PK_TRY(pk_check_factors(queue, A, x));
    pk_einsum_call call = {queue, "...ij,...j->...i", PK_ARRAYS((pk_array *)A, (pk_array *)x), gradients,
                           .names = (const char *const[]){"A", "x"}};
    return einsum_grad(&call, cotangent, PK_PARAMS(pk_einsum_params, .alpha = params.alpha, .beta = params.beta));
}

pk_status pk_matvec_grad(pk_queue *queue, pk_array *A_gradient, pk_array *x_gradient, const pk_array *A,
                         const pk_array *x, const pk_array *cotangent, const pk_matvec_params *params) {
    return pk_queue_finish(queue, __func__,
                           matvec_grad(queue, (pk_array *const[]){A_gradient, x_gradient}, A, x, cotangent, params));
}
