/* Copying and reading any view, for other operations to build on. */
#ifndef PK_OPS_TRANSFER_H
#define PK_OPS_TRANSFER_H

#include "core/runtime/array.h"

/* Makes the array a row-major copy of itself in scratch. Axes along which it is broadcast stay so, and absent
 * entries stay absent. */
pk_status pk_replace_by_copy(pk_queue *queue, pk_array *array);

/* Does that if the input overlaps the output. */
pk_status pk_copy_if_overlapped(pk_queue *queue, pk_array *input, const pk_array *out);

/* The same, unless the two are the very same elements. */
pk_status pk_copy_unless_in_place(pk_queue *queue, pk_array *input, const pk_array *out);

/* pk_copy within another public call, and its check of the two types and shapes. */
pk_status pk_run_copy(pk_queue *queue, const pk_array *out, const pk_array *in);
pk_status pk_check_copy(const pk_array *out, const pk_array *in, const char *name);

/* pk_array_read within another public call. */
pk_status pk_read_elements(pk_queue *queue, const pk_array *array, void *data);

/* Refuses to store complex values in a real array. */
pk_status pk_check_assignable(const char *name, const pk_array *out, const char *what, pk_dtype type);

#endif
