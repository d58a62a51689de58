#include "core/runtime/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/integer.h"

/* Stays open for the life of the process, as a later queue adds to it. */
typedef struct pk_trace_file {
    FILE *stream;
    int queue_count;
    struct pk_trace_file *next;
    char path[];
} trace_file;

static const char ending[] = "\n]\n";
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static trace_file *files;

/* What is not printable ASCII may not be UTF-8 either, and is shown as a question mark. */
static void add_string(pk_text *out, const char *text) {
    pk_text_add(out, "\"", 1);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            pk_text_add(out, "\\", 1);
        pk_text_add(out, *text >= ' ' && *text <= '~' ? text : "?", 1);
    }
    pk_text_add(out, "\"", 1);
}

/* Writes the ending too, and steps back over it. */
static bool append(FILE *stream, const char *text) {
    return fputs(text, stream) >= 0 && fputs(ending, stream) >= 0 && fflush(stream) == 0 &&
           fseek(stream, -(long)strlen(ending), SEEK_CUR) == 0;
}

static pk_status find_file(trace_file **found, const char *path) {
    for (*found = files; *found; *found = (*found)->next)
        if (strcmp((*found)->path, path) == 0)
            return PK_OK;
    trace_file *file = calloc(1, sizeof *file + strlen(path) + 1);
    if (!file)
        return pk_out_of_memory();
    file->stream = fopen(path, "we");
    if (!file->stream ||
        !append(file->stream, "[{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"Polykern\"}}")) {
        pk_set_error("cannot write the profile to %s: %s", path, strerror(errno));
        if (file->stream)
            fclose(file->stream);
        free(file);
        return PK_ERROR_FILE;
    }
    memcpy(file->path, path, strlen(path) + 1);
    file->next = files;
    *found = files = file;
    return PK_OK;
}

pk_status pk_trace_open(pk_trace *trace, const char *path, const char *device) {
    pthread_mutex_lock(&lock);
    const pk_status status = find_file(&trace->file, path);
    if (status == PK_OK)
        trace->first_track = PK_TRACK_COUNT * ++trace->file->queue_count;
    pthread_mutex_unlock(&lock);
    for (int track = 0; track < PK_TRACK_COUNT && status == PK_OK; track++) {
        pk_text_print(&trace->unwritten,
                      ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%d,\"name\":\"thread_name\",\"args\":{\"name\":",
                      trace->first_track + track);
        add_string(&trace->unwritten, track == PK_TRACK_DEVICE     ? device
                                      : track == PK_TRACK_COMPILER ? "compiling"
                                                                   : "operations");
        pk_text_print(&trace->unwritten, "}}");
    }
    return status;
}

void pk_trace_slice(pk_trace *trace, pk_track track, const char *category, const char *name, int64_t start, int64_t end,
                    const char *arguments) {
    if (!trace->file)
        return;
    const int64_t length = pk_max(end - start, 0);
    pk_text_print(&trace->unwritten,
                  ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%d,\"ts\":%" PRId64 ".%03d,\"dur\":%" PRId64
                  ".%03d,\"cat\":\"%s\",\"name\":",
                  trace->first_track + (int)track, start / 1000, (int)(start % 1000), length / 1000,
                  (int)(length % 1000), category);
    add_string(&trace->unwritten, name);
    pk_text_print(&trace->unwritten, ",\"args\":{%s}}", arguments);
}

void pk_trace_flush(pk_trace *trace) {
    if (trace->unwritten.length > 0 && !trace->unwritten.failed) {
        pthread_mutex_lock(&lock);
        if (!append(trace->file->stream, trace->unwritten.data))
            pk_log(NULL, "cannot write the profile to %s: %s", trace->file->path, strerror(errno));
        pthread_mutex_unlock(&lock);
    }
    pk_text_free(&trace->unwritten);
}
