/* Keeping track of which entries are present, so that the absent ones never pass for values. */
#ifndef PK_RUNTIME_PRESENCE_H
#define PK_RUNTIME_PRESENCE_H

#include "core/runtime/array.h"

/* For a new array that was computed from `source`, whose axis `source_axis` an index set picks: replaces the handle by
 * a view in which the same entries of `axis` are absent, whatever becomes of that set. Nothing waits. It is a call of
 * its own, as a public one is. */
pk_status pk_array_inherit_absence(pk_array **array, int axis, pk_queue *queue, const pk_array *source,
                                   int source_axis);

#endif
