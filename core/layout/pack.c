#include "core/layout/pack.h"

#include <string.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"

/* Lists the axes that move through memory, with the smallest stride first, and returns their count. */
static int order_axes(const pk_layout *layout, int *order) {
    int count = 0;
    for (int i = layout->rank - 1; i >= 0; i--) {
        const pk_axis *axis = &layout->axes[i];
        if (axis->stride == 0 || pk_axis_is_single(axis))
            continue;
        int place = count++;
        for (; place > 0 && pk_abs(layout->axes[order[place - 1]].stride) > pk_abs(axis->stride); place--)
            order[place] = order[place - 1];
        order[place] = i;
    }
    return count;
}

int64_t pk_layout_pack(pk_layout *packed, const pk_layout *layout) {
    pk_layout_copy(packed, layout);
    packed->offset = 0;
    packed->is_read_only = false;
    for (int i = 0; i < layout->rank; i++)
        packed->axes[i] = (pk_axis){.size = layout->axes[i].size, .is_joined = layout->axes[i].is_joined};
    int order[PK_LAYOUT_AXES];
    int64_t count = 1;
    for (int k = 0, moving = order_axes(layout, order); k < moving; k++) {
        packed->axes[order[k]].stride = count;
        count *= pk_max(packed->axes[order[k]].size, 1);
    }
    return pk_layout_count(layout) ? count * pk_element_bytes(layout->type) : 0;
}

bool pk_layouts_match(const pk_layout *a, const pk_layout *b) {
    if (a->type != b->type || a->is_flipped != b->is_flipped || a->rank != b->rank)
        return false;
    for (int i = 0; i < a->rank; i++) {
        const pk_axis *first = &a->axes[i], *second = &b->axes[i];
        if (first->list || second->list || first->size != second->size ||
            (first->size > 1 && first->stride != second->stride))
            return false;
    }
    return true;
}

bool pk_layout_is_packed(const pk_layout *layout) {
    pk_layout packed;
    pk_layout_pack(&packed, layout);
    return pk_layouts_match(&packed, layout);
}

typedef struct walk {
    const pk_layout *layout;
    int order[PK_LAYOUT_AXES];
    int64_t element_bytes;
    char *packed; /* moves on with each element */
    bool is_packing;
} walk;

static void move_run(walk *w, char *own, int64_t bytes) {
    memcpy(w->is_packing ? w->packed : own, w->is_packing ? own : w->packed, (size_t)bytes);
    w->packed += bytes;
}

static void move_axes(walk *w, char *own, int count) {
    const pk_axis *axis = count ? &w->layout->axes[w->order[count - 1]] : &(pk_axis){.size = 1, .stride = 1};
    if (count <= 1 && axis->stride == 1 && !axis->list) {
        move_run(w, own, axis->size * w->element_bytes);
        return;
    }
    for (int64_t i = 0; i < axis->size; i++) {
        char *entry = own + pk_axis_at(axis, i) * w->element_bytes;
        if (count > 1)
            move_axes(w, entry, count - 1);
        else
            move_run(w, entry, w->element_bytes);
    }
}

static void move_elements(char *memory, const pk_layout *layout, char *packed, bool is_packing) {
    walk w = {.layout = layout, .element_bytes = pk_element_bytes(layout->type), .is_packing = is_packing};
    w.packed = packed;
    if (pk_layout_count(layout) > 0)
        move_axes(&w, memory + layout->offset * w.element_bytes, order_axes(layout, w.order));
}

void pk_pack_elements(char *packed, const char *memory, const pk_layout *layout) {
    move_elements((char *)memory, layout, packed, true);
}

void pk_unpack_elements(char *memory, const pk_layout *layout, const char *packed) {
    move_elements(memory, layout, (char *)packed, false);
}

bool pk_layout_nests(const pk_layout *layout) {
    int order[PK_LAYOUT_AXES];
    int64_t reach = 0;
    for (int k = 0, moving = order_axes(layout, order); k < moving; k++) {
        const pk_axis *axis = &layout->axes[order[k]];
        if (pk_abs(axis->stride) <= reach)
            return false;
        reach += pk_axis_reach(axis);
    }
    return true;
}
