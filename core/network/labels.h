/* From subscripts or integer labels to a number for each axis, and a size for each number. */
#ifndef PK_NETWORK_LABELS_H
#define PK_NETWORK_LABELS_H

#include "core/layout/layout.h"

typedef struct pk_labels {
    int count;
    int items[PK_MAX_RANK];
} pk_labels;

/* The caller sets `count` and `shapes`, and gives the other arrays room: `names` and `sizes` for all operands' axes. */
typedef struct pk_labelling {
    int count;
    const pk_layout *const *shapes;
    pk_labels *terms; /* the label of each axis: of each operand, and then of the result */
    int label_count;
    int *names; /* as the caller wrote each */
    int64_t *sizes;
    bool has_letters;
} pk_labelling;

pk_status pk_label_by_subscripts(pk_labelling *labelling, const char *subscripts);

/* One for each axis of each operand in turn. Those left over are the result's. */
pk_status pk_label_by_integers(pk_labelling *labelling, int64_t count, const int *labels);

pk_shape pk_labelling_result(const pk_labelling *labelling);

/* Where the label first is, or -1. */
static inline int pk_find_label(const int *labels, int count, int label) {
    for (int i = 0; i < count; i++)
        if (labels[i] == label)
            return i;
    return -1;
}

void pk_sort_labels(int *labels, int count);

#endif
