/* Views: other ways to see an array's memory. None copies an element. A view is an array like any other, keeps
 * the memory alive, and is released with pk_array_release.
 *
 * Threads: each call follows the rule of its queue. Views may be shared. */
#ifndef POLYKERN_VIEW_H
#define POLYKERN_VIEW_H

#include "common.h"

typedef enum pk_index_kind {
    PK_INDEX_WHOLE = 0,
    PK_INDEX_REVERSED = 1,
    PK_INDEX_AT = 2,       /* start; drops the axis */
    PK_INDEX_RANGE = 3,    /* start, stop, step */
    PK_INDEX_LIST = 4,     /* type, count, list, base */
    PK_INDEX_ARRAY = 5,    /* array, base */
    PK_INDEX_NEW_AXIS = 6, /* adds an axis of size 1, and uses none up */
    PK_INDEX_SET = 7       /* list, which leads to a pk_index_set */
} pk_index_kind;

/* What to take from one axis. This struct never changes. */
typedef struct pk_index {
    pk_index_kind kind;
    pk_dtype type;
    int64_t start, stop, step;
    int64_t count, base;
    const void *list;
    const pk_array *array;
} pk_index;

PK_API pk_index pk_index_whole(void);
PK_API pk_index pk_index_reversed(void);
PK_API pk_index pk_index_new_axis(void);
PK_API pk_index pk_index_at(int64_t position);

/* start, start + step, ... up to but not including stop. With a negative step, a stop of -1 includes 0.
 * Nothing is clamped or counted from the end: every index taken must exist. */
PK_API pk_index pk_index_range(int64_t start, int64_t stop, int64_t step);

/* A list on the host, of any integer type, in any order, with repeats. `base` is 0, or 1 for 1-based. */
PK_API pk_index pk_index_list(pk_dtype type, int64_t count, const void *list, int64_t base);

/* The same from a 1-d array on the device. Making the view waits, to check the indices; an index set does not. */
PK_API pk_index pk_index_array(const pk_array *array, int64_t base);

#define PK_WHOLE pk_index_whole()
#define PK_REVERSED pk_index_reversed()
#define PK_NEW_AXIS pk_index_new_axis()
#define PK_AT(position) pk_index_at(position)
#define PK_RANGE(start, stop) pk_index_range((start), (stop), 1)
#define PK_RANGE_BY(start, stop, step) pk_index_range((start), (stop), (step))
#define PK_LIST(...) pk_index_list(PK_I64, PK_COUNTED(int64_t, __VA_ARGS__), 0)

/* PK_INDEX(PK_LIST(0, 3, 4), PK_RANGE(0, 10)) expands to a count and a pointer. */
#define PK_INDEX(...) PK_COUNTED(pk_index, __VA_ARGS__)

/* Applies one index to each axis in turn; axes left over stay whole. Each list acts on its own axis, so two
 * lists give a sub-matrix. The view keeps its own checked copy of every list. */
PK_API pk_status pk_array_view(pk_array **view, pk_queue *queue, const pk_array *array, int count,
                               const pk_index *indices);

/* Axis k of the view is axis axes[k] of the array. */
PK_API pk_status pk_array_permute(pk_array **view, pk_queue *queue, const pk_array *array, int count, const int *axes);

/* Swaps the last two axes, so leading axes stay a batch. With fewer than two, nothing changes. */
PK_API pk_status pk_array_transpose(pk_array **view, pk_queue *queue, const pk_array *array);

/* These three can be written through, too. Only a complex array has an imaginary part. */
PK_API pk_status pk_array_conj(pk_array **view, pk_queue *queue, const pk_array *array);
PK_API pk_status pk_array_real(pk_array **view, pk_queue *queue, const pk_array *array);
PK_API pk_status pk_array_imag(pk_array **view, pk_queue *queue, const pk_array *array);

/* One member of each struct: pk_array_member(&mass, q, bodies, offsetof(Body, mass), PK_F32). The offset and the
 * struct's size must be multiples of the member's size. */
PK_API pk_status pk_array_member(pk_array **view, pk_queue *queue, const pk_array *array, size_t offset, pk_dtype type);

/* A view that is refused wherever it would be written: as an output, or for a kernel's array that is not const.
 * So are the views made from it. */
PK_API pk_status pk_array_read_only(pk_array **view, pk_queue *queue, const pk_array *array);

/* Replaces the last two axes by the elements [i, i + offset]. */
PK_API pk_status pk_array_diagonal(pk_array **view, pk_queue *queue, const pk_array *array, int64_t offset);

/* Repeats the array along new leading axes and along axes of size 1, as NumPy does. */
PK_API pk_status pk_array_broadcast(pk_array **view, pk_queue *queue, const pk_array *array, int rank,
                                    const int64_t *shape);

/* The same elements in row-major order under another shape. Refused where that would need a copy. */
PK_API pk_status pk_array_reshape(pk_array **view, pk_queue *queue, const pk_array *array, int rank,
                                  const int64_t *shape);

#endif
