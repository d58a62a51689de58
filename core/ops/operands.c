#include "core/ops/operands.h"

#include "core/base/dtype.h"
#include "core/base/value.h"
#include "core/layout/arrange.h"
#include "core/ops/transfer.h"
#include "core/runtime/cache.h"
#include "core/runtime/program.h"
#include "core/runtime/script.h"
#include "core/runtime/specialise.h"

/* Users' names never reach the glue, where they could clash with ours. */
#define EIGHT(prefix) prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", prefix "5", prefix "6", prefix "7"
static const char *const glue_names[PK_MAX_OPERANDS + PK_MAX_RANK] = {
    EIGHT("operand0"), EIGHT("operand1"), EIGHT("operand2"), EIGHT("operand3"),
    EIGHT("operand4"), EIGHT("operand5"), EIGHT("operand6"), EIGHT("operand7"),
};

void pk_counter(pk_array *counter, const pk_shape *shape, uint64_t axes) {
    counter->buffer = NULL;
    pk_layout_dense(&counter->layout, PK_I64, shape, PK_ROW_MAJOR);
    int64_t stride = 1;
    for (int i = shape->rank - 1; i >= 0; i--) {
        counter->layout.axes[i].stride = pk_has_axis(axes, i) ? stride : 0;
        stride *= pk_has_axis(axes, i) ? shape->sizes[i] : 1;
    }
}

static bool has_f32(int count, const pk_arg *args) {
    for (int i = 0; i < count; i++)
        if (args[i].value.kind == PK_VALUE_ARRAY &&
            pk_real_type(pk_promoted_type(args[i].value.array->layout.type)) == PK_F32)
            return true;
    return false;
}

static pk_status read_operand(pk_operands *operands, const pk_queue *queue, int i, pk_arg arg, pk_spec *spec) {
    if (!arg.name)
        return pk_fail(PK_ERROR_ARGUMENT, "operand %d has no name", i);
    operands->names[i] = arg.name;
    if (pk_is_number(arg.value))
        return PK_OK;
    if (arg.value.kind != PK_VALUE_ARRAY)
        return pk_fail(PK_ERROR_ARGUMENT, "%s must be an array or a number", arg.name);
    PK_TRY(pk_array_check(queue, arg.name, arg.value.array));
    const pk_layout *layout = &arg.value.array->layout;
    const pk_shape shape = pk_shape_of(layout);
    if (!pk_shape_broadcast(&operands->shape, &shape))
        return pk_fail(PK_ERROR_ARGUMENT,
                       "%s has shape %s, which does not broadcast with the %s of the operands before it", arg.name,
                       pk_shape_show(shape).text, pk_shape_show(operands->shape).text);
    *spec = (pk_spec){.role = PK_ROLE_ARRAY, .type = layout->type};
    return PK_OK;
}

static pk_status collect(pk_operands *operands, pk_queue *queue, int named, const pk_value *values) {
    const pk_formula_facts *facts = &operands->facts;
    operands->count = named + facts->position_count;
    operands->items = pk_host_scratch(queue, sizeof(pk_operand) * (size_t)operands->count);
    if (!operands->items)
        return PK_ERROR_HOST_MEMORY;
    for (int i = 0; i < operands->count; i++) {
        pk_operand *operand = &operands->items[i];
        operand->name = glue_names[i];
        operand->number = (pk_value){0};
        operand->is_read = i >= named || (facts->reads >> i & 1);
        operand->is_written = facts->writes >> i & 1;
        if (i >= named)
            pk_counter(&operand->array, &operands->shape, UINT64_C(1) << facts->position_axes[i - named]);
        else if (values[i].kind == PK_VALUE_ARRAY)
            pk_array_assign(&operand->array, values[i].array);
        else
            operand->number = values[i];
        /* Where it is absent matters, even if its values do not. */
        operand->is_read |= pk_operand_has_holes(operand) && !operand->is_written;
    }
    return PK_OK;
}

pk_status pk_operands_check_count(int count, const pk_arg *args) {
    if (count > PK_MAX_OPERANDS)
        return pk_fail(PK_ERROR_LIMIT, "there are %d operands, but the limit is %d", count, PK_MAX_OPERANDS);
    return pk_check_count("operands", count, args);
}

/* Only the device knows whether such an axis's one entry is there, so it cannot stand for all of a longer axis. */
static pk_status check_single_picks(const pk_operands *operands, int count, const pk_arg *args) {
    for (int i = 0; i < count; i++) {
        const pk_layout *layout = args[i].value.kind == PK_VALUE_ARRAY ? &args[i].value.array->layout : NULL;
        for (int back = 1; layout && back <= layout->rank; back++) {
            const pk_axis *axis = &layout->axes[layout->rank - back];
            if (axis->list && axis->size != operands->shape.sizes[operands->shape.rank - back])
                return pk_fail(PK_ERROR_ARGUMENT, "an index set picks axis %d of %s, so it cannot be broadcast",
                               layout->rank - back, args[i].name);
        }
    }
    return PK_OK;
}

pk_status pk_operands_read(pk_operands *operands, pk_queue *queue, pk_source source, const pk_program *program,
                           bool is_statements, int count, const pk_arg *args) {
    if (!source.text)
        return pk_fail(PK_ERROR_ARGUMENT, "the %s NULL", is_statements ? "statements are" : "expression is");
    PK_TRY(pk_operands_check_count(count, args));
    pk_spec specs[PK_MAX_OPERANDS];
    pk_value values[PK_MAX_OPERANDS];
    operands->shape.rank = 0;
    for (int i = 0; i < count; i++)
        PK_TRY(read_operand(operands, queue, i, args[i], &specs[i]));
    /* Beside no f32, a number's magnitude makes no other kernel, which a plan would refuse. */
    const bool meets_f32 = has_f32(count, args);
    for (int i = 0; i < count; i++) {
        values[i] = meets_f32 ? pk_keeping_magnitude(args[i].value) : args[i].value;
        if (pk_is_number(values[i]))
            specs[i] = pk_number_spec(values[i], pk_queue_traits(queue));
    }
    pk_shape checked;
    PK_TRY(pk_shape_read(&checked, operands->shape.rank, operands->shape.sizes));
    PK_TRY(check_single_picks(operands, count, args));

    operands->formula = (pk_formula){
        "formula", source, is_statements, operands->shape.rank, count, operands->names, pk_program_sources(program)};
    PK_TRY(pk_formula_lookup(queue, &operands->formula, specs, &operands->facts));
    return collect(operands, queue, count, values);
}

void pk_operands_broadcast(pk_operands *operands) {
    for (pk_operand *operand = operands->items; operand < operands->items + operands->count; operand++)
        if (pk_operand_is_array(operand))
            pk_layout_broadcast(&operand->array.layout, &operands->shape);
}

void pk_operands_pass_numbers(const pk_operands *operands, pk_arguments *arguments) {
    for (const pk_operand *operand = operands->items; operand < operands->items + operands->count; operand++)
        if (!pk_operand_is_array(operand))
            pk_pass_number(arguments, operand->name, operand->number);
}

pk_status pk_scalar_check(pk_value value, const pk_queue *queue, const char *name, pk_dtype type) {
    if (pk_is_number(value))
        return pk_number_check(name, value, type);
    if (value.kind != PK_VALUE_ARRAY)
        return pk_fail(PK_ERROR_ARGUMENT, "%s must be a number or a 0-d array", name);
    const pk_array *array = value.array;
    PK_TRY(pk_array_check(queue, name, array));
    if (array->layout.rank != 0)
        return pk_fail(PK_ERROR_ARGUMENT, "%s has shape %s, but must be a number or a 0-d array", name,
                       pk_shape_show(pk_shape_of(&array->layout)).text);
    const pk_dtype own = array->layout.type;
    if ((pk_is_complex(own) && !pk_is_complex(type)) || (pk_is_integer(type) && !pk_is_integer(own)))
        return pk_fail(PK_ERROR_ARGUMENT, "%s holds %s, but the result is computed in %s", name, pk_dtype_name(own),
                       pk_dtype_name(type));
    return PK_OK;
}

pk_status pk_scalar_read(pk_value *value, pk_queue *queue, const char *name, pk_dtype type, const pk_array *out,
                         pk_array *storage) {
    PK_TRY(pk_scalar_check(*value, queue, name, type));
    if (pk_is_number(*value)) {
        value->type = PK_NO_TYPE;
        return PK_OK;
    }
    const pk_array *array = value->array;
    bool overlaps;
    PK_TRY(pk_arrays_overlap(array, out, &overlaps));
    PK_TRY(pk_decide_need(queue, "a copy of a number that the output overlaps", &overlaps));
    if (!overlaps)
        return PK_OK;
    *storage = *array;
    value->array = storage;
    return pk_replace_by_copy(queue, storage);
}
