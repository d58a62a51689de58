/* Arrays. Inside the library an array is a plain value that borrows its buffer and lists, so operations copy
 * and reshape it freely. Only a handle, which is what users get, owns them. */
#ifndef PK_RUNTIME_ARRAY_H
#define PK_RUNTIME_ARRAY_H

#include "core/runtime/list.h"

struct pk_array {
    pk_buffer *buffer; /* NULL for a counter, whose elements are their own offsets */
    pk_layout layout;
};

static inline void pk_array_assign(pk_array *to, const pk_array *from) {
    to->buffer = from->buffer;
    pk_layout_copy(&to->layout, &from->layout);
}

/* Makes a handle that retains the array's buffer and lists. */
pk_status pk_array_publish(pk_array **handle, const pk_array *array);

pk_status pk_array_clear_handle(pk_array **handle);

/* Starts a call that makes a new array: clears its handle, and checks the queue, the type and the shape. */
pk_status pk_array_begin(pk_array **handle, const pk_queue *queue, pk_dtype type, pk_shape *shape, int rank,
                         const int64_t *sizes);

/* Starts a call that makes a handle from another: clears it, and checks the queue and the source. */
pk_status pk_view_begin(pk_array **handle, const pk_queue *queue, const pk_array *source);

/* Fails if the array is NULL, or is not on the queue's device. */
pk_status pk_array_check_any(const pk_queue *queue, const char *name, const pk_array *array);

/* The same, and fails if it holds structs. */
pk_status pk_array_check(const pk_queue *queue, const char *name, const pk_array *array);
pk_status pk_array_check_writable(const char *name, const pk_array *array);

/* The same memory as numbers of a type whose size divides both the element's and the offset into it. */
void pk_array_take_member(pk_array *array, int64_t offset, pk_dtype type);

pk_status pk_check_element_type(const pk_queue *queue, pk_dtype type);

/* A row-major array that lasts until the public call ends. */
pk_status pk_array_scratch(pk_array *array, pk_queue *queue, pk_dtype type, const pk_shape *shape);

/* A list's values as an array with one axis. */
void pk_array_of_list(pk_array *array, const pk_list *list);

pk_status pk_arrays_overlap(const pk_array *a, const pk_array *b, bool *overlap);
bool pk_arrays_same_elements(const pk_array *a, const pk_array *b);

/* From the start of the buffer. */
int64_t pk_byte_offset(const pk_array *array);

/* Refuses an output that is read-only, or names an element twice. */
pk_status pk_array_check_output(const char *name, const pk_array *array);

#endif
