#include "core/runtime/profile.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/dtype.h"
#include "core/base/integer.h"
#include "core/runtime/ceiling.h"
#include "core/runtime/profile_table.h"
#include "core/runtime/trace.h"

enum {
    MOST_UNREAD = 1024, /* pairs of events; beyond this, the host waits for the oldest */
    MOST_OPERATIONS = 1024,
    TRACE_BATCH_BYTES = 64 << 10
};

/* One launch or transfer, until its events are read. */
typedef struct timing {
    void *start, *end;
    pk_work work;
    double bytes, compile_seconds;
    double delay_seconds;        /* compiling between the two events */
    pk_operation_row *operation; /* set on the last timing of a public call, when that ends */
    struct timing *next;
} timing;

typedef struct pk_profile {
    pk_trace trace;
    pk_operation_row *operations;
    int operation_count, unread_count;
    timing *oldest, *newest;
    void *latest; /* the last event that was read */
    double clock; /* and its time on the host's clock, in nanoseconds */

    /* Of the public call under way. */
    void *start;
    double compile_seconds;
    char detail[PK_LABEL_SIZE];
} pk_profile;

static void *record_event(pk_queue *queue) {
    void *event;
    return queue->device->backend->event_record(queue->device->context, queue->stream, true, &event) == PK_OK ? event
                                                                                                              : NULL;
}

static void destroy_event(pk_queue *queue, void *event) {
    if (event)
        queue->device->backend->event_destroy(queue->device->context, event);
}

pk_status pk_profile_open(pk_queue *queue, const char *trace_path) {
    pk_profile *profile = calloc(1, sizeof *profile);
    if (!profile)
        return pk_out_of_memory();
    const pk_device *device = queue->device;
    char name[320];
    snprintf(name, sizeof name, "%s (%s)", device->selector, device->description.traits.name);
    const pk_status status = trace_path ? pk_trace_open(&profile->trace, trace_path, name) : PK_OK;
    if (status != PK_OK) {
        free(profile);
        return status;
    }
    profile->latest = record_event(queue);
    if (profile->latest)
        device->backend->event_wait(device->context, profile->latest);
    profile->clock = (double)pk_nanoseconds();
    queue->profile = profile;
    return PK_OK;
}

void pk_profile_mark_start(pk_queue *queue) {
    queue->profile->start = record_event(queue);
}

static timing *add_timing(pk_queue *queue, const char *name, double bytes) {
    pk_profile *profile = queue->profile;
    void *end = record_event(queue);
    timing *t = profile->start && end ? calloc(1, sizeof *t) : NULL;
    if (!t) {
        destroy_event(queue, profile->start);
        destroy_event(queue, end);
        return NULL;
    }
    *t = (timing){.start = profile->start, .end = end, .bytes = bytes, .compile_seconds = profile->compile_seconds};
    snprintf(t->work.name, sizeof t->work.name, "%s", name);
    profile->compile_seconds = 0;
    *(profile->oldest ? &profile->newest->next : &profile->oldest) = t;
    profile->newest = t;
    profile->unread_count++;
    return t;
}

void pk_profile_transfer(pk_queue *queue, const char *name, int64_t bytes) {
    if (queue->profile)
        add_timing(queue, name, (double)bytes);
}

static double distinct_bytes(const pk_layout *layout) {
    double bytes = (double)pk_element_bytes(layout->type);
    for (int i = 0; i < layout->rank; i++)
        bytes *= layout->axes[i].stride != 0 || layout->axes[i].size == 0 ? (double)layout->axes[i].size : 1;
    return bytes;
}

/* Counts each array's elements once if they are read, and once if written. A view that is given twice counts once. */
static void add_traffic(timing *t, const pk_call *call, const pk_generated *generated) {
    const pk_argument *arguments = call->arguments->items;
    for (const pk_slot *slot = generated->buffers; slot < generated->buffers + generated->buffer_count; slot++) {
        if (slot->kind != PK_SLOT_DATA)
            continue;
        const pk_array *array = arguments[slot->argument].value.array;
        int access = slot->access;
        for (const pk_slot *earlier = generated->buffers; earlier < slot; earlier++) {
            const pk_array *other = earlier->kind == PK_SLOT_DATA ? arguments[earlier->argument].value.array : NULL;
            if (other && pk_arrays_same_elements(other, array))
                access &= ~earlier->access;
        }
        t->bytes += distinct_bytes(&array->layout) * (!!(access & PK_ACCESS_READ) + !!(access & PK_ACCESS_WRITE));
        t->work.has_atomics |= access & PK_ACCESS_ATOMIC;
        if (access & PK_ACCESS_SCATTERED)
            snprintf(t->work.scattered, sizeof t->work.scattered, "%s", arguments[slot->argument].name);
    }
}

void pk_profile_launch(pk_queue *queue, const pk_call *call, const pk_fit *fit, double compile_seconds) {
    timing *t = add_timing(queue, call->kernel, 0);
    if (!t)
        return;
    t->compile_seconds += compile_seconds;
    t->delay_seconds = compile_seconds;
    t->work.binary = fit->variant->binary->number;
    t->work.rank = call->rank;
    t->work.is_users = call->module != NULL;
    pk_fit_describe(fit, queue->device, &t->work.launch);
    if (fit->group_count[0] && fit->group_count[1] && fit->group_count[2])
        add_traffic(t, call, &fit->variant->generated);
}

void pk_profile_compiled(pk_queue *queue, const char *kernel, int64_t began) {
    if (!queue->profile)
        return;
    const int64_t now = pk_nanoseconds();
    queue->profile->compile_seconds += (double)(now - began) * 1e-9;
    pk_trace_slice(&queue->profile->trace, PK_TRACK_COMPILER, "compile", kernel, began, now, "");
}

void pk_profile_detail(pk_queue *queue, const char *detail) {
    enum { SHOWN = 32 };
    if (!queue->profile || !detail)
        return;
    char *text = queue->profile->detail;
    snprintf(text, PK_LABEL_SIZE, " %.*s%s", SHOWN, detail, strnlen(detail, SHOWN + 1) > SHOWN ? "..." : "");
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            *text = ' ';
}

/* Steps from event to event, since some vendors give a span in too few digits to reach back to the first. */
static int64_t read_clock(pk_queue *queue, void *event) {
    pk_profile *profile = queue->profile;
    const pk_device *device = queue->device;
    double seconds;
    if (profile->latest && device->backend->event_wait(device->context, event) == PK_OK &&
        device->backend->event_elapsed(device->context, profile->latest, event, &seconds) == PK_OK)
        profile->clock += fmax(seconds, 0) * 1e9;
    destroy_event(queue, profile->latest);
    profile->latest = event;
    return (int64_t)profile->clock;
}

static void tally_work(pk_operation_row *operation, const timing *t, double seconds) {
    pk_work_row **row = &operation->works;
    while (*row && ((*row)->work.binary != t->work.binary || strcmp((*row)->work.name, t->work.name) != 0 ||
                    memcmp((*row)->work.launch.group, t->work.launch.group, sizeof t->work.launch.group) != 0))
        row = &(*row)->next;
    if (!*row && !(*row = calloc(1, sizeof **row)))
        return;
    (*row)->work = t->work;
    pk_tally_add(&(*row)->tally, seconds, t->bytes, t->compile_seconds);
}

static void trace_work(pk_trace *trace, const timing *t, int64_t start, int64_t end) {
    const pk_launch_info *launch = &t->work.launch;
    char arguments[256];
    const int used = snprintf(arguments, sizeof arguments, "\"bytes\":%.0f", t->bytes);
    if (t->work.binary)
        snprintf(arguments + used, sizeof arguments - (size_t)used,
                 ",\"group\":[%" PRId64 ",%" PRId64 ",%" PRId64 "],\"registers\":%" PRId64 ",\"local bytes\":%" PRId64
                 ",\"occupancy %%\":%.0f",
                 launch->group[0], launch->group[1], launch->group[2], launch->registers, launch->local_bytes,
                 launch->occupancy < 0 ? -1 : 100 * launch->occupancy);
    pk_trace_slice(trace, PK_TRACK_DEVICE, t->work.binary ? "kernel" : "transfer", t->work.name, start, end, arguments);
}

/* Reads the timings of the oldest public call, up to `last`, and waits if they are not done. */
static void read_operation(pk_queue *queue, const timing *last) {
    pk_profile *profile = queue->profile;
    pk_operation_row *operation = last->operation;
    const bool is_users = last->work.is_users;
    pk_tally sum = {0};
    int64_t began = 0, ended = 0;
    for (bool is_last = false; !is_last; profile->unread_count--) {
        timing *t = profile->oldest;
        int64_t start = read_clock(queue, t->start);
        ended = read_clock(queue, t->end);
        start = pk_min(start + (int64_t)(t->delay_seconds * 1e9), ended);
        began = sum.calls ? began : start;
        pk_tally_add(&sum, (double)(ended - start) * 1e-9, t->bytes, t->compile_seconds);
        tally_work(operation, t, (double)(ended - start) * 1e-9);
        if (profile->trace.file)
            trace_work(&profile->trace, t, start, ended);
        is_last = t == last;
        profile->oldest = t->next;
        free(t);
    }
    pk_tally_add(&operation->tally, sum.seconds, sum.bytes, sum.compile_seconds);
    if (!is_users)
        pk_trace_slice(&profile->trace, PK_TRACK_OPERATIONS, "operation", operation->name, began, ended, "");
}

static void read_timings(pk_queue *queue, int most_unread) {
    pk_profile *profile = queue->profile;
    for (;;) {
        const timing *last = profile->oldest;
        while (last && !last->operation)
            last = last->next;
        bool is_done = last && profile->unread_count > most_unread;
        if (last && !is_done)
            queue->device->backend->event_is_done(queue->device->context, last->end, &is_done);
        if (!is_done)
            break;
        read_operation(queue, last);
    }
}

static pk_operation_row *find_operation(pk_profile *profile, const char *function) {
    char name[PK_LABEL_SIZE];
    snprintf(name, sizeof name, "%s%s", function, profile->detail);
    pk_operation_row **row = &profile->operations;
    while (*row && strcmp((*row)->name, name) != 0)
        row = &(*row)->next;
    if (!*row && profile->detail[0] && profile->operation_count >= MOST_OPERATIONS) {
        profile->detail[0] = '\0';
        return find_operation(profile, function);
    }
    if (!*row && (*row = calloc(1, sizeof **row))) {
        memcpy((*row)->name, name, sizeof name);
        profile->operation_count++;
    }
    return *row;
}

void pk_profile_end_operation(pk_queue *queue, const char *function) {
    pk_profile *profile = queue->profile;
    if (profile->oldest && !profile->newest->operation)
        profile->newest->operation = find_operation(profile, function);
    profile->detail[0] = '\0';
    if (queue->device->is_lost) /* reading would replace the message that says why */
        return;
    read_timings(queue, MOST_UNREAD);
    if (queue->launch_count == 0 || profile->trace.unwritten.length > TRACE_BATCH_BYTES)
        pk_trace_flush(&profile->trace);
}

static void print_table(pk_queue *queue) {
    pk_device *device = queue->device;
    const pk_operation_row *operations = queue->profile->operations;
    pk_text text = {0};
    pk_profile_table(&text, operations, device->selector, &device->description.traits,
                     operations ? pk_device_ceiling(device) : 0);
    fputs(pk_text_string(&text), stderr);
    pk_text_free(&text);
}

void pk_profile_close(pk_queue *queue) {
    pk_profile *profile = queue->profile;
    if (!profile)
        return;
    read_timings(queue, 0);
    if (!profile->trace.file)
        print_table(queue);
    pk_trace_flush(&profile->trace);
    for (timing *t; (t = profile->oldest); free(t)) {
        profile->oldest = t->next;
        destroy_event(queue, t->start);
        destroy_event(queue, t->end);
    }
    for (pk_operation_row *operation; (operation = profile->operations); free(operation)) {
        profile->operations = operation->next;
        for (pk_work_row *row; (row = operation->works); free(row))
            operation->works = row->next;
    }
    destroy_event(queue, profile->latest);
    free(profile);
    queue->profile = NULL;
}
