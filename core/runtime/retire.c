#include "core/runtime/retire.h"

#include <stdlib.h>

#include "core/runtime/event.h"
#include "core/runtime/faults.h"
#include "core/runtime/holding.h"

/* The caller looks after memory that has no callback, and a vendor counts the uses of a handle itself. */
static bool is_followed(const pk_buffer *buffer) {
    return buffer->kind != PK_BUFFER_BORROWED || buffer->release;
}

static bool is_done_with(const pk_user *user, const pk_buffer *buffer) {
    return !buffer->is_exported && user->queue->finished >= user->used_until;
}

static void note_use(pk_user *user) {
    atomic_store_explicit(&user->used_until, user->queue->submitted + 1, memory_order_relaxed);
}

/* Orders a guest after whatever the home queue may still be doing with the memory, in this life or an earlier one. */
static pk_status hand_over(const pk_buffer *buffer, pk_queue *guest) {
    pk_event *mark;
    pk_status status = pk_queue_mark(buffer->home.queue, buffer->is_exported, &mark);
    if (status == PK_ERROR_CAPTURE)
        status = pk_queue_mark(buffer->home.queue, false, &mark);
    if (status == PK_OK)
        status = pk_queue_after(guest, mark);
    pk_event_release(mark);
    if (status != PK_ERROR_CAPTURE)
        return status;
    uint64_t capture;
    PK_TRY(pk_queue_capture_number(guest, &capture));
    if (capture || !buffer->is_recycled)
        return PK_OK;
    return pk_fail(PK_ERROR_CAPTURE, "an array's own queue is being captured, and was not waited for before that, so "
                                     "this queue cannot be ordered after it");
}

/* A program may wrap a stream for each call, so guests that have come and gone must not pile up. */
static void forget_finished_guests(pk_buffer *buffer) {
    for (pk_user **link = &buffer->home.next, *guest; (guest = *link);) {
        if (!guest->queue->is_closed || (guest->queue->mark && !pk_mark_is_done(guest->queue->mark))) {
            link = &guest->next;
            continue;
        }
        *link = guest->next;
        pk_queue_drop(guest->queue);
        free(guest);
    }
}

/* A guest stays until its queue closes or the buffer is disposed of. So a queue that remembers its place need not take
 * the lock again, on which threads that share an input would meet. */
static pk_visit *visit_to(pk_queue *queue, uint64_t guest_list) {
    return &queue->visits[guest_list % PK_VISIT_COUNT];
}

static void note_visit(pk_buffer *buffer, pk_user *guest) {
    static _Atomic uint64_t last_guest_list;
    if (!buffer->guest_list)
        buffer->guest_list = ++last_guest_list;
    *visit_to(guest->queue, buffer->guest_list) = (pk_visit){buffer->guest_list, guest};
    note_use(guest);
}

static bool may_hold_fault(const pk_buffer *buffer) {
    const int64_t from = buffer->home.queue->watching_from;
    return from && buffer->home.used_until >= from;
}

static pk_status admit(pk_buffer *buffer, pk_queue *queue) {
    for (pk_user *guest = buffer->home.next; guest; guest = guest->next) {
        if (guest->queue == queue) {
            note_visit(buffer, guest);
            return PK_OK;
        }
    }
    forget_finished_guests(buffer);
    if (buffer->kind == PK_BUFFER_OWN && may_hold_fault(buffer))
        PK_TRY(pk_queue_watch_like(queue, buffer->home.queue));
    if (buffer->kind == PK_BUFFER_OWN && !is_done_with(&buffer->home, buffer))
        PK_TRY(hand_over(buffer, queue));
    pk_user *guest = malloc(sizeof *guest);
    if (!guest)
        return pk_out_of_memory();
    *guest = (pk_user){.queue = queue, .next = buffer->home.next};
    note_visit(buffer, guest);
    queue->references++;
    buffer->home.next = guest;
    return PK_OK;
}

pk_status pk_buffer_use(pk_buffer *buffer, pk_queue *queue) {
    if (buffer->home.queue == queue)
        note_use(&buffer->home);
    if (buffer->home.queue == queue || !is_followed(buffer))
        return PK_OK;
    const uint64_t guest_list = buffer->guest_list;
    const pk_visit *visit = visit_to(queue, guest_list);
    if (guest_list && visit->guest_list == guest_list) {
        note_use(visit->user);
        return PK_OK;
    }
    pthread_mutex_lock(&buffer->guest_lock);
    const pk_status status = admit(buffer, queue);
    pthread_mutex_unlock(&buffer->guest_lock);
    return status;
}

static bool is_pending(const pk_user *user) {
    return !user->is_marked || user->mark;
}

/* Marks what can be marked, and says whether all work on the buffer is known to have finished. */
static bool settle(pk_buffer *buffer, bool asks_device) {
    bool is_settled = true;
    for (pk_user *user = &buffer->home; user; user = user->next) {
        if (!user->is_marked)
            user->is_marked = is_done_with(user, buffer) ||
                              pk_queue_mark(user->queue, buffer->is_exported, &user->mark) != PK_ERROR_CAPTURE;
        if (asks_device && user->mark && pk_mark_is_done(user->mark)) {
            pk_event_release(user->mark);
            user->mark = NULL;
        }
        is_settled &= !is_pending(user);
    }
    return is_settled;
}

static bool awaits_open_queue(const pk_buffer *buffer) {
    for (const pk_user *user = &buffer->home; user; user = user->next)
        if (is_pending(user) && !user->queue->is_closed)
            return true;
    return false;
}

static void dispose(pk_buffer *buffer) {
    for (pk_user *guest; (guest = buffer->home.next); free(guest)) {
        buffer->home.next = guest->next;
        pk_queue_drop(guest->queue);
    }
    buffer->home.is_marked = false;
    buffer->guest_list = 0;
    pk_buffer_dispose(buffer);
}

static void count_as_retiring(pk_device *device, const pk_buffer *buffer, int sign) {
    if (buffer->kind == PK_BUFFER_OWN)
        device->pool.retiring += sign * buffer->capacity;
}

/* A mark that a drain for this queue must wait for, or NULL. */
static pk_event *awaited_mark(const pk_buffer *buffer, const pk_queue *queue) {
    const bool is_orphan = !awaits_open_queue(buffer);
    for (const pk_user *user = &buffer->home; user; user = user->next)
        if (user->mark && (!queue || user->queue == queue || is_orphan))
            return user->mark;
    return NULL;
}

/* Disposes of what has finished: up to the first that has not, or with `awaited` throughout, which then gets the newest
 * mark to wait for. Callbacks run with no lock held. */
static void collect(pk_device *device, const pk_queue *queue, pk_event **awaited) {
    pk_buffer *finished = NULL;
    pthread_mutex_lock(&device->retired_lock);
    pk_buffer **link = &device->retired;
    for (pk_buffer *buffer; (buffer = *link);) {
        if (settle(buffer, true)) {
            *link = buffer->next;
            buffer->next = finished;
            finished = buffer;
            device->retired_count--;
            continue;
        }
        if (!awaited)
            break;
        pk_event *mark = awaited_mark(buffer, queue);
        *awaited = mark ? mark : *awaited;
        link = &buffer->next;
    }
    if (!*link)
        device->retired_end = link;
    if (awaited)
        pk_event_retain(*awaited);
    pthread_mutex_unlock(&device->retired_lock);
    for (pk_buffer *next; finished; finished = next) {
        next = finished->next;
        count_as_retiring(device, finished, -1);
        dispose(finished);
    }
}

void pk_retired_poll(pk_device *device) {
    if (device->capture_count > 0)
        pk_captures_release(device, NULL);
    if (device->retired_count > 0)
        collect(device, NULL, NULL);
}

void pk_retired_drain(pk_device *device, const pk_queue *queue) {
    if (device->capture_count > 0)
        pk_captures_release(device, NULL);
    for (bool has_waited = true; has_waited && device->retired_count > 0;) {
        pk_event *awaited = NULL;
        collect(device, queue, &awaited);
        has_waited = awaited && pk_mark_wait(awaited);
        pk_event_release(awaited);
    }
}

void pk_buffer_retire(pk_buffer *buffer) {
    if (!is_followed(buffer) || settle(buffer, false)) { /* a mark that is just being made is hardly ever done */
        dispose(buffer);
        return;
    }
    pk_device *device = pk_buffer_device(buffer);
    pk_queue *home = buffer->home.queue;
    home->references++; /* another thread may dispose of the buffer as soon as it is listed */
    count_as_retiring(device, buffer, 1);
    buffer->next = NULL;
    pthread_mutex_lock(&device->retired_lock);
    const bool is_orphan = !awaits_open_queue(buffer);
    *device->retired_end = buffer;
    device->retired_end = &buffer->next;
    device->retired_count++;
    pthread_mutex_unlock(&device->retired_lock);
    if (is_orphan)
        pk_retired_drain(device, home);
    pk_queue_drop(home);
}
