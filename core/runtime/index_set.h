/* Index sets on the device. An axis that one picks has a list with holes, which holds no values. Before each operation
 * a kernel resolves the set into scratch: positions that are checked, with -1 for an entry that is absent. */
#ifndef PK_RUNTIME_INDEX_SET_H
#define PK_RUNTIME_INDEX_SET_H

#include <polykern/index_set.h>

#include "core/runtime/array.h"

/* The checks of an array of indices, and of what they count from. */
pk_status pk_check_integers(const pk_queue *queue, const char *name, const pk_array *array, int rank);
pk_status pk_check_base(int64_t base);

/* Makes the set pick from `axis`, which may have a list but no holes. The caller owns the axis's new list. */
pk_status pk_axis_pick(pk_queue *queue, pk_axis *axis, int64_t *offset, const pk_index_set *set);

/* Whether a list with holes can lack an entry without a fault, which one from a set with no count cannot. */
bool pk_list_may_lack_entries(const pk_list *list);

/* Whether the kernels and scratch that resolve one list with holes also do for another. */
bool pk_lists_pick_alike(const pk_list *given, const pk_list *prepared);

/* For a dense copy of an axis: a list with the same holes, whose entries are their own positions. It lasts as long as
 * `list`. */
pk_status pk_list_holes_alone(pk_list *list, pk_list **holes);

/* Likewise, with the holes of two lists of one length as they are now. It lasts as long as the call's scratch. */
pk_status pk_list_holes_of_both(pk_queue *queue, pk_list *first, pk_list *second, pk_list **holes);

/* The list's entries as they are now, and after them how many of the first are in use, until the public call ends.
 * For an output, an index that repeats is a bad one. */
pk_status pk_list_resolve(pk_queue *queue, const pk_list *list, bool is_output, pk_array *entries);

/* Waits, and gives the positions of the entries that are present, in order. */
pk_status pk_list_read_present(pk_queue *queue, const pk_list *list, bool is_output, int64_t *positions,
                               int64_t *count);

/* A new set that picks the entries which are present in both of these lists now, each at its own position. */
pk_status pk_index_set_of_presence(pk_index_set **set, pk_queue *queue, const pk_list *first, const pk_list *second);

#endif
