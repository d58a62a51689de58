/* The profiler's totals, and the table that shows them. Pure, so that its hints can be tested without a device. */
#ifndef PK_RUNTIME_PROFILE_TABLE_H
#define PK_RUNTIME_PROFILE_TABLE_H

#include <polykern/launch.h>

#include "core/base/text.h"
#include "core/base/traits.h"

enum { PK_LABEL_SIZE = 64 };

/* One compiled kernel with one group, or one kind of transfer. */
typedef struct pk_work {
    char name[PK_LABEL_SIZE];
    int64_t binary; /* its number; 0 for a transfer */
    int rank;
    pk_launch_info launch;
    char scattered[PK_LABEL_SIZE]; /* an array that neighbouring items reach with gaps, or "" */
    bool has_atomics, is_users;
} pk_work;

/* A call that compiled also pays for loading, so rates come from the warm calls where there are any. */
typedef struct pk_tally {
    int64_t calls, warm_calls;
    double seconds, bytes, warm_seconds, warm_bytes, compile_seconds;
} pk_tally;

void pk_tally_add(pk_tally *tally, double seconds, double bytes, double compile_seconds);

typedef struct pk_work_row {
    pk_work work;
    pk_tally tally;
    struct pk_work_row *next;
} pk_work_row;

typedef struct pk_operation_row {
    char name[PK_LABEL_SIZE];
    pk_tally tally;
    pk_work_row *works;
    struct pk_operation_row *next;
} pk_operation_row;

/* `ceiling` is in bytes a second, or 0 if it could not be measured. */
void pk_profile_table(pk_text *out, const pk_operation_row *operations, const char *selector, const pk_traits *traits,
                      double ceiling);

#endif
