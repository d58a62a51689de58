/* Timing the groups and constants that a caller lists. The trials run on copies, so the caller's arrays see one run. */
#ifndef PK_RUNTIME_TUNE_H
#define PK_RUNTIME_TUNE_H

#include <polykern/launch.h>

#include "core/runtime/launch.h"

typedef struct pk_tuned_choice {
    const char *constant; /* the parameter's own name, or NULL for the group */
    const int64_t *values;
    int count, chosen; /* a group counts once */
    pk_value first;
} pk_tuned_choice;

typedef struct pk_tuning {
    int count, combinations;
    pk_tuned_choice choices[PK_MAX_CHOICES];
} pk_tuning;

/* Checks the choices. Each constant among them gets its first value in `values`, which is as pk_match left it. */
pk_status pk_tuning_read(pk_tuning *tuning, const pk_launch_params *params, const pk_signature *signature, int rank,
                         const pk_value **values);

/* Gives the call and its arguments the best combination, and times them all first if that is not remembered. */
pk_status pk_tune(pk_tuning *tuning, pk_queue *queue, pk_call *call, pk_arguments *arguments);

#endif
