#include "core/ops/fold_gather.h"

#include "core/ops/gather_plan.h"

pk_status pk_tidy_kept_gather(pk_queue *queue, const pk_fold *fold, pk_array *principal, int axis, int64_t length,
                              pk_list **way_back) {
    pk_layout *layout = &principal->layout;
    if (fold->input_count == 0)
        return PK_OK;
    for (int i = 0; i < fold->input_count; i++) {
        const pk_axis *other = &fold->inputs[i].array->layout.axes[axis];
        if (fold->inputs[i].array != principal && (other->stride != 0 || other->list))
            return PK_OK;
    }
    const pk_gather_strategy strategy = pk_plan_gather(layout, axis, length, pk_queue_traits(queue));
    if (strategy == PK_GATHER_DIRECT)
        return PK_OK;

    pk_axis *gathered = &layout->axes[axis];
    pk_list *list = pk_list_of(gathered), *distinct;
    PK_TRY(pk_list_derive(queue, list, strategy == PK_GATHER_DENSE ? PK_LIST_SHIFTED : PK_LIST_RANKS, way_back));
    if (strategy == PK_GATHER_DENSE) {
        layout->offset += pk_span_start(gathered->list);
        *gathered = (pk_axis){.size = pk_span_length(gathered->list), .stride = 1};
    } else {
        PK_TRY(pk_list_derive(queue, list, PK_LIST_DISTINCT, &distinct));
        *gathered =
            (pk_axis){.size = distinct->positions.count, .stride = gathered->stride, .list = &distinct->positions};
    }
    for (int i = 0; i < fold->input_count; i++)
        fold->inputs[i].array->layout.axes[axis].size = gathered->size;
    pk_log(&queue->log, "%s: the gathered outputs are computed %s", fold->name,
           strategy == PK_GATHER_DENSE ? "over their whole span" : "in sorted order");
    return PK_OK;
}
