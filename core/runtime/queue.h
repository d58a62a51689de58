/* Queues, and the scratch that lasts for one public call on a queue. */
#ifndef PK_RUNTIME_QUEUE_H
#define PK_RUNTIME_QUEUE_H

#include <polykern/queue.h>

#include "core/base/table.h"
#include "core/runtime/device.h"
#include "core/runtime/disk_cache.h"

enum { PK_HOOK_COUNT = 16, PK_VISIT_COUNT = 32 };

/* Scratch that is idle in the pool, and that the queue can take without the device's lock: see memory.h. */
typedef struct pk_hook {
    struct pk_buffer *_Atomic idle;
    struct pk_buffer *taken; /* for the public call under way */
    int64_t capacity;
} pk_hook;

/* The queue's place among the guests of another queue's buffer: see retire.c. */
typedef struct pk_visit {
    uint64_t guest_list;
    struct pk_user *user;
} pk_visit;

struct pk_queue {
    atomic_int handles;    /* the caller's; the last one closes the queue */
    atomic_int references; /* one for all the handles, and one for each buffer that knows the queue */
    pk_device *device;
    void *stream;
    bool is_foreign;
    atomic_bool is_exposed; /* the caller has the stream, and may put work into it or capture it */
    pk_release_function release;
    void *release_data;
    pk_logger log;
    pk_disk_cache disk;
    pk_budget *budget, own_budget;
    pk_blas blas;
    bool is_checked, is_reproducible;

    /* How far the stream has come, for any thread to ask: see event.h. */
    _Atomic int64_t submitted, finished;
    atomic_bool is_closed;
    pthread_mutex_t lock; /* for closing, and for what follows */
    void *stream_for_marks;
    pk_event *mark;
    int64_t mark_covers;

    /* Of the public call under way. */
    struct pk_buffer *scratch;
    struct pk_host_scratch *host_scratch;
    char *room; /* where host scratch comes from first */
    size_t room_used;
    struct pk_resolved *resolved; /* see index_set.h */
    bool owes_report;             /* it has waited, and left what the device found for its end */
    pk_text key;                  /* reused for every look in a cache */
    struct pk_draft *draft;       /* where its steps are noted, if it may be remembered: see memo.h */
    int64_t unhooked_bytes;

    /* What spares a call the work of the earlier ones, and the locks that other queues take. */
    struct pk_memo *memo;
    pk_table paths; /* of contractions, each from malloc */
    pk_hook hooks[PK_HOOK_COUNT];
    int next_hook;
    pk_visit visits[PK_VISIT_COUNT];

    /* Since the last wait, for naming what may have faulted. */
    int64_t launch_count;
    char last_launch[96];

    /* See faults.h. */
    int64_t number; /* never reused */
    struct pk_fault_record *fault_record;
    bool may_note_faults;          /* its own work since the last report, unlike what it has only followed */
    pk_text watches;               /* under `lock` */
    _Atomic int64_t watching_from; /* what `submitted` came to with the first work that is watched; 0 if none is */

    /* Each is NULL unless the queue does that now. */
    struct pk_profile *profile;
    struct pk_script *script;
    struct pk_recording *recording;

    /* The latest capture of the caller's that the queue has seen: see holding.h. */
    uint64_t capture_number;
    struct pk_holding *capture;
};

/* Opens a queue that neither checks, profiles nor keeps kernels on disk. */
pk_status pk_queue_open(pk_queue **queue, pk_device *device);

/* Gives up one of `references`. */
void pk_queue_drop(pk_queue *queue);

static inline const pk_traits *pk_queue_traits(const pk_queue *queue) {
    return &queue->device->description.traits;
}

/* The settings that are compiled into a queue's kernels. */
typedef struct pk_modes {
    bool is_checked, is_reproducible;
} pk_modes;

static inline pk_modes pk_queue_modes(const pk_queue *queue) {
    return (pk_modes){queue->is_checked, queue->is_reproducible};
}

/* Starts a public call: fails if the queue is NULL or cannot be used. */
pk_status pk_queue_ready(const pk_queue *queue);

/* Ends a public call: releases its scratch, and puts the function's name before any message. */
pk_status pk_queue_finish(pk_queue *queue, const char *function, pk_status status);

/* 0 unless the caller is capturing the stream. Any thread may ask, while the queue is open. */
pk_status pk_queue_capture_number(const pk_queue *queue, uint64_t *number);

/* Refuses `what`, which waits, if the queue's work is being captured, recorded or planned instead of run. */
pk_status pk_queue_may_wait(const pk_queue *queue, const char *what);

/* In a thread that can be interrupted, waits for the work so far, or gives PK_INTERRUPTED; in any other, does nothing.
 * It goes before a wait that may be long, at a point where no queued work uses the caller's host memory. */
pk_status pk_queue_await(pk_queue *queue);

/* Waits for the stream. A fault gets the name of the work. */
pk_status pk_queue_sync(pk_queue *queue);

/* After a wait that the caller knows of: gives back what the work held, and fails if it met a fault. */
pk_status pk_queue_report(pk_queue *queue);

/* Host memory, not zeroed, until the public call ends; or NULL with the message set. */
void *pk_host_scratch(pk_queue *queue, size_t bytes);

/* A call of many steps gives back what each has taken, by going back to where it was before that step. */
typedef struct pk_scratch_mark {
    struct pk_buffer *device;
    struct pk_host_scratch *host;
    size_t room_used;
    struct pk_resolved *resolved;
    size_t in_script;
} pk_scratch_mark;

pk_scratch_mark pk_scratch_mark_here(const pk_queue *queue);
void pk_scratch_rewind(pk_queue *queue, pk_scratch_mark mark);

#endif
