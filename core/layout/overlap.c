/* Two views overlap if some address of one, less some address of the other, lies within an element's size.
 * That difference is a sum with one term for each axis. The search picks the terms from the coarsest to the
 * finest, and tries only the values from which the remaining terms can still reach the goal. */
#include "core/layout/overlap.h"

#include "core/base/dtype.h"
#include "core/base/integer.h"

/* Steps that the search may take, beyond a few for each entry of a list. */
enum { BASE_EFFORT = 1 << 20, EFFORT_PER_ENTRY = 8 };

/* `step` times one of `count` values: the sorted `values`, or 0, 1, 2, ... Negative steps come with lists only. */
typedef struct term {
    int64_t step, count;
    const int64_t *values;
    int64_t rest_low, rest_high; /* what the later terms can add up to */
    int64_t divisor;             /* of this and all later steps */
} term;

typedef struct search {
    term terms[2 * PK_LAYOUT_AXES];
    int count;
    int64_t constant, effort;
} search;

/* The term's values, ascending in `i`. */
static int64_t term_at(const term *t, int64_t i) {
    if (!t->values)
        return i * t->step;
    return t->values[t->step < 0 ? t->count - 1 - i : i] * t->step;
}

static void add_term(search *s, term fresh) {
    if (!fresh.values && fresh.step < 0) {
        s->constant += (fresh.count - 1) * fresh.step;
        fresh.step = -fresh.step;
    }
    for (int i = 0; i < s->count && !fresh.values; i++) {
        if (!s->terms[i].values && s->terms[i].step == fresh.step) {
            s->terms[i].count += fresh.count - 1;
            return;
        }
    }
    int place = s->count++;
    for (; place > 0 && pk_abs(s->terms[place - 1].step) < pk_abs(fresh.step); place--)
        s->terms[place] = s->terms[place - 1];
    s->terms[place] = fresh;
}

static pk_status add_layout(search *s, const pk_layout *layout, int64_t sign) {
    const int64_t bytes = sign * pk_element_bytes(layout->type);
    s->constant += layout->offset * bytes;
    for (int i = 0; i < layout->rank; i++) {
        const pk_axis *axis = &layout->axes[i];
        term fresh = {.step = axis->stride * bytes, .count = axis->size};
        if (pk_axis_has_holes(axis)) {
            fresh.count = axis->list->highest + 1;
        } else if (axis->list) {
            const pk_ordering *ordering;
            PK_TRY(pk_positions_order(axis->list, &ordering));
            fresh.values = ordering->distinct;
            fresh.count = ordering->distinct_count;
        }
        if ((axis->size > 1 || axis->list) && axis->stride != 0)
            add_term(s, fresh);
    }
    return PK_OK;
}

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
    while (b != 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static void prepare(search *s) {
    int64_t low = 0, high = 0, divisor = 0, longest = 0;
    for (int i = s->count - 1; i >= 0; i--) {
        term *t = &s->terms[i];
        t->rest_low = low;
        t->rest_high = high;
        t->divisor = divisor = greatest_common_divisor(pk_abs(t->step), divisor);
        low += term_at(t, 0);
        high += term_at(t, t->count - 1);
        longest = pk_max(longest, t->values ? t->count : 0);
    }
    s->effort = BASE_EFFORT + EFFORT_PER_ENTRY * longest;
}

static int64_t first_at_least(const term *t, int64_t value) {
    int64_t low = 0, high = t->count;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (term_at(t, middle) < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Whether the terms from `first` on can add up to something in [low, high]. */
static bool can_reach(search *s, int first, int64_t low, int64_t high) {
    if (first == s->count)
        return low <= 0 && 0 <= high;
    const term *t = &s->terms[first];
    if (high - (high % t->divisor + t->divisor) % t->divisor < low)
        return false;
    for (int64_t i = first_at_least(t, low - t->rest_high); i < t->count; i++) {
        const int64_t value = term_at(t, i);
        if (value > high - t->rest_low)
            break;
        if (--s->effort < 0 || can_reach(s, first + 1, low - value, high - value))
            return true;
    }
    return false;
}

pk_status pk_layouts_overlap(const pk_layout *a, const pk_layout *b, int64_t distance, bool *overlap) {
    *overlap = false;
    if (pk_layout_count(a) == 0 || pk_layout_count(b) == 0)
        return PK_OK;
    search s = {.constant = -distance};
    PK_TRY(add_layout(&s, a, 1));
    PK_TRY(add_layout(&s, b, -1));
    prepare(&s);
    *overlap = can_reach(&s, 0, 1 - pk_element_bytes(a->type) - s.constant, pk_element_bytes(b->type) - 1 - s.constant);
    return PK_OK;
}

pk_status pk_axis_repeats(const pk_axis *axis, bool *repeats) {
    if (axis->list && !pk_axis_has_holes(axis))
        return pk_positions_repeat(axis->list, repeats);
    *repeats = axis->size > 1 && axis->stride == 0;
    return PK_OK;
}

/* Two different indices of one element first differ on some axis, where one of them may be taken to be 0. */
pk_status pk_layout_axes_meet(const pk_layout *layout, bool *meet) {
    pk_layout first = *layout;
    pk_layout_drop_repeats(&first);
    for (pk_axis *axis = first.axes; axis < first.axes + first.rank; axis++)
        if (axis->list)
            *axis = (pk_axis){.size = axis->list->highest + 1, .stride = axis->stride};
    *meet = false;
    for (int i = 0; i < first.rank && !*meet; i++) {
        pk_layout others = first;
        others.offset += first.axes[i].stride;
        others.axes[i].size--;
        first.axes[i].size = 1;
        PK_TRY(pk_layouts_overlap(&first, &others, 0, meet));
    }
    return PK_OK;
}
