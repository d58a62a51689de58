/* An index list, held both on the host and on the device. It never changes, and any thread may use it. */
#ifndef PK_RUNTIME_LIST_H
#define PK_RUNTIME_LIST_H

#include "core/layout/layout.h"
#include "core/runtime/memory.h"

/* Other lists that operations work out from a list, and that are kept with it. */
typedef enum pk_derived {
    PK_LIST_ORDER,    /* the entries by value */
    PK_LIST_SORTED,   /* the values, ascending */
    PK_LIST_DISTINCT, /* the same without repeats */
    PK_LIST_RANKS,    /* for each entry, where it is among the distinct values */
    PK_LIST_SHIFTED,  /* for each entry, where it is in the span */
    PK_LIST_ENTRIES,  /* for each position in the span, an entry with that value, or 0 */
    PK_LIST_MASK,     /* for each position in the span, whether it is listed */
    PK_LIST_HOLES,    /* see pk_list_holes_alone */
    PK_LIST_SEGMENTS, /* and the next few; see pk_list_segments */
    PK_LIST_DERIVED_COUNT = PK_LIST_SEGMENTS + 12
} pk_derived;

/* How an index set's indices become positions. */
typedef struct pk_picking {
    struct pk_index_set *set; /* NULL with the holes of two, whose entries are in the buffer after all */
    int64_t extent;           /* of the axis that it picks from */
    struct pk_list *list;     /* that axis's own, or NULL */
    bool is_reversed, is_itself;
} pk_picking;

typedef struct pk_list {
    pk_positions positions; /* first, so that an axis's list leads here */
    atomic_int references;
    uint64_t number; /* never reused; 0 for a list with holes */
    pk_buffer *buffer;
    pk_picking picking; /* in place of the buffer, for a list with holes: see index_set.h */
    pk_dtype type;      /* on the device: i32 or i64, or u8 for a mask */
    struct pk_list *_Atomic derived[PK_LIST_DERIVED_COUNT];
} pk_list;

static inline pk_list *pk_list_of(const pk_axis *axis) {
    return (pk_list *)axis->list;
}

void pk_list_retain(pk_list *list);
void pk_list_release(pk_list *list);

/* Makes `axis` visit these positions of a plain axis with its stride, which may have any sign. Evenly spaced
 * positions become a stride; others become a new list, which the caller owns. Takes over `values`. */
pk_status pk_axis_gather(pk_queue *queue, pk_axis *axis, int64_t *offset, int64_t *values, int64_t count);

/* The span is a run of positions that covers the list, and starts at a multiple of 64 to keep alignment. */
int64_t pk_span_start(const pk_positions *positions);
int64_t pk_span_length(const pk_positions *positions);

/* Built on first use, which waits. The result lasts as long as `list`. */
pk_status pk_list_derive(pk_queue *queue, pk_list *list, pk_derived kind, pk_list **derived);

/* A tree for adding up the entries that have equal values. Level 0 lists where segments of the sorted entries
 * start, and where the last ends; each segment has one value and is short. Each further level cuts the
 * previous one's segments likewise. The last level has one segment for each distinct value. */
pk_status pk_list_segments(pk_queue *queue, pk_list *list, int level, pk_list **starts);

#endif
