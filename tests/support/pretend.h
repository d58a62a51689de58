/* A device that has no memory, compiles nothing and runs nothing, but writes down the work that it is given. */
#ifndef TESTS_PRETEND_H
#define TESTS_PRETEND_H

#include "core/runtime/queue.h"

/* Its handles are mere numbers, and its allocations lie far apart. */
extern const pk_backend pretend_backend;

/* Opens a queue on a new device that is described like this backend's default target. */
pk_status open_pretended(pk_queue **queue, const char *backend, bool is_cpu);

/* From now on, each launch and copy goes into `trace`, or nowhere for NULL. Memory that is allocated meanwhile is named
 * by its turn, so that two traces are equal if they differ only in where their scratch is. */
void trace_into(pk_text *trace);

#endif
