/* Scripts, by which a plan runs an operation again with other arguments, and never compiles or allocates.
 *
 * The operation's own code runs each time. The first time, the script is written: it gets what was decided, the
 * kernels that were compiled, and the scratch. Later, each of those is handed back in turn. A kernel is handed back
 * only if it is right for the arguments, so a run that does not fit the script fails, and never gives a wrong result.
 *
 * A general script is written as if nothing were known of alignment, aliasing or strides, so that other offsets and
 * smaller extents always fit it. */
#ifndef PK_RUNTIME_SCRIPT_H
#define PK_RUNTIME_SCRIPT_H

#include "core/layout/arrange.h"
#include "core/runtime/fit.h"
#include "core/runtime/steps.h"

/* Zero is a script that has yet to be written. */
typedef struct pk_script {
    bool is_general, is_written;
    const struct pk_script *lender; /* whose scratch this one may share */
    pk_steps *steps;                /* where the work goes; NULL runs it */
    pk_fault_record *fault_record;
    pk_text decisions, launches, scratch;
    pk_text taken; /* of pointers to the scratch that is in use; steps that follow each other share the rest */
    size_t next_decision, next_launch, next_scratch;
} pk_script;

/* Makes the queue's calls write or follow the script, from its start. */
void pk_script_start(pk_script *script, pk_queue *queue, pk_steps *steps);
void pk_script_free(pk_script *script, pk_device *device);

static inline bool pk_is_general(const pk_queue *queue) {
    return queue->script && queue->script->is_general;
}

static inline bool pk_is_following_script(const pk_queue *queue) {
    return queue->script && queue->script->is_written;
}

/* The failure of a run that does not fit. */
pk_status pk_script_mismatch(const char *what);

/* Writes a decision into the queue's script, or replaces it by the one that is there. Without a script, nothing. */
pk_status pk_script_decide(pk_script *script, const char *what, void *decision, size_t bytes);
static inline pk_status pk_decide(pk_queue *queue, const char *what, void *decision, size_t bytes) {
    return queue->script ? pk_script_decide(queue->script, what, decision, bytes) : PK_OK;
}

/* The same for extra work that does no harm where it is not needed, but cannot be added later. */
pk_status pk_decide_need(pk_queue *queue, const char *what, bool *is_needed);

/* The same for an order of axes, which must then suit the layouts. */
pk_status pk_decide_arrangement(pk_queue *queue, pk_arrangement *arrangement, const pk_layout *const *layouts,
                                int count);

/* pk_call_fit and pk_buffer_scratch, on a queue with a script. */
pk_status pk_script_fit(pk_fit *fit, pk_queue *queue, const pk_call *call);
pk_status pk_script_scratch(pk_buffer **buffer, pk_queue *queue, int64_t bytes);

#endif
