/* Steps: launches, copies and products that are packed and ready for the backend. All device work passes through here,
 * to be run at once, or kept for a plan or a recording. */
#ifndef PK_RUNTIME_STEPS_H
#define PK_RUNTIME_STEPS_H

#include "core/runtime/holding.h"

typedef struct pk_step {
    int used_count;
    pk_buffer **used; /* for a copy: where to, and where from */

    /* A launch. */
    pk_variant *variant;
    const char *name;
    int rank;
    pk_fault_record *fault_record; /* if the kernel may note a fault */
    int ticket_word;               /* and 0, or where among the words that takes the launch's number */
    pk_dispatch dispatch;
    const pk_arguments *arguments; /* that it was packed from; NULL once it has been stored */

    /* A product by the vendor's library has a name too, and a dispatch whose words are a pk_gemm. */
    bool is_gemm;

    /* A copy, if it is neither. At most one side is on the host. */
    int64_t to_offset, from_offset, bytes;
} pk_step;

static inline bool pk_step_is_copy(const pk_step *step) {
    return !step->variant && !step->is_gemm;
}

/* Copies of steps, which retain nothing. Zero is none. */
typedef struct pk_steps {
    pk_text stored;
} pk_steps;

/* Where the parts of a step are stored, in bytes from the start of the steps. */
typedef struct pk_step_places {
    size_t used, buffers, words, to_offset, from_offset;
} pk_step_places;

/* False if memory ran out. */
bool pk_steps_add(pk_steps *steps, const pk_step *step, pk_step_places *places);

/* Where a queue's work goes. With neither, it runs. With a holding alone, the caller is capturing the stream. */
typedef struct pk_route {
    pk_steps *steps;
    pk_holding *holding;
} pk_route;

pk_status pk_route_find(pk_queue *queue, pk_route *route);

static inline bool pk_route_runs(const pk_route *route) {
    return !route->steps && !route->holding;
}

pk_status pk_step_submit(pk_queue *queue, const pk_route *route, pk_step *step);
pk_status pk_steps_submit(pk_queue *queue, const pk_route *route, const pk_steps *steps);

/* Gives the steps to the backend as they are, with none of a queue's book-keeping. */
pk_status pk_steps_issue(const pk_device *device, void *stream, const pk_steps *steps);

/* Notes work that has gone into the queue's stream, under a name for faults if it has one. */
void pk_queue_note_work(pk_queue *queue, const char *name);

#endif
