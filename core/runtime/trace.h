/* Trace files, in the JSON that Perfetto and Chrome open. Queues that name one file share it, each on tracks of its
 * own. A file is whole after every flush, so a program that never releases its queue still leaves a trace. */
#ifndef PK_RUNTIME_TRACE_H
#define PK_RUNTIME_TRACE_H

#include "core/base/text.h"

typedef enum pk_track { PK_TRACK_OPERATIONS, PK_TRACK_DEVICE, PK_TRACK_COMPILER, PK_TRACK_COUNT } pk_track;

typedef struct pk_trace {
    struct pk_trace_file *file; /* NULL if there is no trace */
    int first_track;
    pk_text unwritten;
} pk_trace;

pk_status pk_trace_open(pk_trace *trace, const char *path, const char *device);

/* Times are nanoseconds on the host's clock. `arguments` is the inside of a JSON object. */
void pk_trace_slice(pk_trace *trace, pk_track track, const char *category, const char *name, int64_t start, int64_t end,
                    const char *arguments);
void pk_trace_flush(pk_trace *trace);

#endif
