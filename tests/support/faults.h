/* Making one of the library's allocations or backend calls fail, and keeping count of what it holds. */
#ifndef TESTS_FAULTS_H
#define TESTS_FAULTS_H

#include "tests/support/harness.h"

/* The chances to fail that one thread meets while `is_armed`, numbered from 0. */
typedef struct fault_plan {
    bool is_armed;
    int64_t chances, victim; /* -1 for none */
    bool is_lasting;         /* all later ones fail too, until `victim` is changed */
    bool has_struck;
    uint64_t *places; /* if not NULL, gets a hash of the callers of each of the first `room` chances */
    int64_t room;
} fault_plan;

extern _Thread_local fault_plan allocation_faults, backend_faults;

/* Counts a chance, and says whether it is to fail. */
bool strikes(fault_plan *plan);

/* Prints the callers of the chance that was last made to fail first, for addr2line. */
void show_victim(void);

/* Blocks that were allocated while armed, and are not freed. */
int64_t live_blocks(void);
void forget_live_blocks(void);

/* From now on q's device goes through a backend whose calls can fail with `backend_fault`. Its events are done only
 * once they were waited for. With `shares_kernels`, it compiles a source only once in the process. */
void wrap_backend(void);
extern pk_status backend_fault;
extern bool shares_kernels;

/* Memory, streams, events, kernels and graphs that came through that backend, and are not given back. */
int64_t live_resources(void);

/* Notes a mistake if queued work may still use this memory, unless the device is lost. The backend asks that of all
 * that is freed. */
void check_is_idle(const void *memory);
extern const char *backend_mistake;

#endif
