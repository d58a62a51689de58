#include "core/runtime/fit.h"

#include <inttypes.h>

#include "core/base/integer.h"

static int64_t items_of(const int64_t group[3]) {
    return group[0] * group[1] * group[2];
}

static int64_t largest_group(const pk_variant *variant, const pk_traits *traits) {
    return pk_largest_group(&variant->generated, &variant->binary->limits, traits);
}

static pk_status compile_for_group(pk_fit *fit, pk_queue *queue, const pk_call *call, bool may_shrink) {
    pk_variant *variant;
    PK_TRY(pk_variant_get(&variant, queue, call, fit->group, may_shrink));
    pk_variant_release(queue->device, fit->variant);
    fit->variant = variant;
    return PK_OK;
}

static pk_status take_declared_group(pk_fit *fit, const pk_call *call) {
    fit->reason = "fixed by the kernel";
    for (int d = 0; d < call->rank; d++) {
        fit->group[d] = fit->variant->generated.group[d];
        if (call->group[0] && call->group[d] != fit->group[d])
            return pk_fail(PK_ERROR_ARGUMENT, "group[%d] is %" PRId64 ", but the kernel fixes it at %" PRId64, d,
                           call->group[d], fit->group[d]);
    }
    return PK_OK;
}

/* A group that is too large for the kernel as the vendor would compile it is compiled in, and then fits. */
static pk_status take_callers_group(pk_fit *fit, pk_queue *queue, const pk_call *call) {
    const pk_traits *traits = pk_queue_traits(queue);
    fit->reason = "as asked";
    for (int d = 0; d < call->rank; d++)
        fit->group[d] = call->group[d];
    PK_TRY(pk_group_check(fit->group, call->rank, traits->max_group_size, false, traits));
    const pk_binary *binary = fit->variant->binary;
    return binary && items_of(fit->group) <= binary->limits.max_group_size ? PK_OK
                                                                           : compile_for_group(fit, queue, call, false);
}

/* NVIDIA's OpenCL allows every kernel 256 items, unless its group is compiled in. So where the vendor tells no
 * occupancy and a larger group would be better, that is tried, and kept if it spills no more. */
static pk_status try_beyond_limit(pk_fit *fit, pk_queue *queue, const pk_call *call, int64_t items) {
    const pk_traits *traits = pk_queue_traits(queue);
    pk_fit larger = {.reason = "from the range, and compiled into the kernel"};
    pk_group_shape(larger.group, call, items, traits);
    pk_variant *variant;
    PK_TRY(pk_variant_get(&variant, queue, call, larger.group, false));
    larger.variant = variant;
    const bool is_better = larger.variant->binary->limits.spilled_bytes <= fit->variant->binary->limits.spilled_bytes;
    pk_variant_release(queue->device, is_better ? fit->variant : larger.variant);
    if (is_better)
        *fit = larger;
    return PK_OK;
}

static pk_status choose_for_compiled(pk_fit *fit, pk_queue *queue, const pk_call *call) {
    const pk_traits *traits = pk_queue_traits(queue);
    const pk_generated *generated = &fit->variant->generated;
    const pk_residency *residency = &fit->variant->binary->residency;
    const int64_t largest = largest_group(fit->variant, traits);
    fit->reason = "from the kernel's limits and the range";
    pk_group_shape(fit->group, call, pk_group_items(call, generated, residency, largest, traits), traits);
    if (traits->is_cpu || residency->items[0] > 0 || largest < PK_USUAL_GROUP)
        return PK_OK;
    const int64_t wanted = pk_group_items(call, generated, NULL, traits->max_group_size, traits);
    return wanted > largest ? try_beyond_limit(fit, queue, call, wanted) : PK_OK;
}

static pk_status choose_group(pk_fit *fit, pk_queue *queue, const pk_call *call) {
    const pk_traits *traits = pk_queue_traits(queue);
    if (fit->variant->binary)
        return choose_for_compiled(fit, queue, call);
    fit->reason = "from the range, and compiled into the kernel";
    for (int64_t items = pk_group_items(call, NULL, NULL, traits->max_group_size, traits);; items /= 2) {
        pk_group_shape(fit->group, call, items, traits);
        PK_TRY(compile_for_group(fit, queue, call, items > 1));
        if (fit->variant->binary && items <= largest_group(fit->variant, traits))
            return PK_OK;
    }
}

pk_status pk_call_fit(pk_fit *fit, pk_queue *queue, const pk_call *call) {
    const pk_traits *traits = pk_queue_traits(queue);
    *fit = (pk_fit){.group = {1, 1, 1}};
    pk_variant *general;
    PK_TRY(pk_variant_get(&general, queue, call, NULL, false));
    fit->variant = general;
    PK_TRY(fit->variant->generated.group[0] ? take_declared_group(fit, call)
           : call->group[0]                 ? take_callers_group(fit, queue, call)
                                            : choose_group(fit, queue, call));
    for (int d = 0; d < 3; d++)
        fit->group_count[d] = d < call->rank ? pk_divide_up(call->range[d], fit->group[d]) : 1;
    return pk_group_check(fit->group, call->rank, largest_group(fit->variant, traits),
                          fit->variant->generated.uses_subgroups, traits);
}

void pk_fit_describe(const pk_fit *fit, const pk_device *device, pk_launch_info *info) {
    const pk_traits *traits = &device->description.traits;
    const pk_generated *generated = &fit->variant->generated;
    const pk_binary *binary = fit->variant->binary;
    const int items = (int)items_of(fit->group);
    for (int d = 0; d < 3; d++) {
        info->group[d] = fit->group[d];
        info->group_count[d] = fit->group_count[d];
    }
    info->max_group_size = generated->group[0] ? items : largest_group(fit->variant, traits);
    info->registers = binary->limits.registers;
    info->local_bytes = binary->limits.local_bytes > 0 ? binary->limits.local_bytes : generated->local_bytes;
    info->spilled_bytes = binary->limits.spilled_bytes;
    int groups;
    const bool is_told = device->backend->resident_groups && traits->resident_items > 0 &&
                         device->backend->resident_groups(device->context, binary->kernel, items, &groups) == PK_OK;
    info->occupancy = is_told ? (double)groups * items / traits->resident_items : -1;
}
