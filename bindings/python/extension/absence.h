/* A new array is absent wherever an index set leaves out what it was computed from. The public interface does not tell
 * which axes a set picks, so this calls into the library's own functions. */
#ifndef PK_PYTHON_ABSENCE_H
#define PK_PYTHON_ABSENCE_H

#include <polykern/polykern.h>

/* A bit for each axis that an index set picks; 0 for NULL. */
uint64_t py_picked_axes(const pk_array *array);

/* An array in the shape of operands that broadcast together, for a result that is written only where they are present.
 * A set with no count passes on no absence, so its result starts as zeros, which is what a bad index then leaves. */
pk_status py_create_elementwise(pk_array **result, pk_queue *queue, pk_dtype type, int count, const pk_arg *operands);

/* These may replace the result's handle. Axis k of the operand went into axis axes[k] of the result, or is -1. */
pk_status py_inherit_absence(pk_array **result, pk_queue *queue, const pk_array *operand, const int *axes);

/* For operands that broadcast together, of whose axes those in `reduced` went into none. */
pk_status py_inherit_absence_of_all(pk_array **result, pk_queue *queue, int count, const pk_arg *operands,
                                    uint64_t reduced);

pk_status py_inherit_absence_by_labels(pk_array **result, pk_queue *queue, const char *subscripts, int count,
                                       pk_array *const *operands, const pk_einsum_params *params);

#endif
