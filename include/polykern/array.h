/* Arrays in device memory, and transfers. An array's type and shape never change, so a `const pk_array *`
 * says nothing about its elements.
 *
 * Threads: arrays may be shared. Any queue of the array's device may use it; where one writes, order them with events.
 */
#ifndef POLYKERN_ARRAY_H
#define POLYKERN_ARRAY_H

#include "value.h"

typedef enum pk_order { PK_ROW_MAJOR = 0, PK_COLUMN_MAJOR = 1 } pk_order;

/* Makes a row-major array. `data` holds its elements, or is NULL to leave them unset. */
PK_API pk_status pk_array_create(pk_array **array, pk_queue *queue, pk_dtype type, int rank, const int64_t *shape,
                                 const void *data);

/* The same, with `order` saying how both the array and `data` are laid out. */
PK_API pk_status pk_array_create_ordered(pk_array **array, pk_queue *queue, pk_dtype type, int rank,
                                         const int64_t *shape, const void *data, pk_order order);

PK_API pk_array *pk_array_retain(pk_array *array);
PK_API void pk_array_release(pk_array *array);

/* Each of these gives 0 for NULL. pk_array_extent also gives 0 for an axis that does not exist. */
PK_API pk_dtype pk_array_dtype(const pk_array *array);
PK_API int pk_array_rank(const pk_array *array);
PK_API int64_t pk_array_extent(const pk_array *array, int axis);
PK_API int64_t pk_array_count(const pk_array *array);

/* Fails as an operation would with this view as its output: if it is read-only, or names an element twice. */
PK_API pk_status pk_array_check_as_output(const pk_array *array);

/* Move all elements of any view to or from host memory, where they are in row-major order of the view.
 * `bytes` must be exactly their size. Both wait, so `data` is ready or free when they return. To read only what an
 * index set picks, see pk_array_present. */
PK_API pk_status pk_array_read(pk_queue *queue, const pk_array *array, void *data, size_t bytes);
PK_API pk_status pk_array_write(pk_queue *queue, pk_array *array, const void *data, size_t bytes);

/* Sets every element. A host number that does not fit the element type is refused. */
PK_API pk_status pk_fill(pk_queue *queue, pk_array *out, pk_value value);

/* out = in, with broadcasting and conversion as in pk_map. */
PK_API pk_status pk_copy(pk_queue *queue, pk_array *out, const pk_array *in);

/* pk_copy between the device and a host array (see native.h), without waiting. Leave the host's elements alone until
 * the queue has passed this point. They must have no gaps, and unless they are pinned the vendor may wait anyway. */
PK_API pk_status pk_copy_async(pk_queue *queue, pk_array *out, const pk_array *in);

/* pk_copy between any two devices, also of different backends, in order with both queues. Between different devices
 * it goes through the host in pieces, and waits. */
PK_API pk_status pk_copy_between(pk_queue *out_queue, pk_array *out, pk_queue *in_queue, const pk_array *in);

#endif
