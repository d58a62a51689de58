/* The checks of `polykern selftest`. Each compares what the device gives with plain C. */
#ifndef TOOLS_SELFTEST_H
#define TOOLS_SELFTEST_H

#include "tools/command.h"

enum { MOST_TRIAL_ARRAYS = 16 };

/* One check on one device. Its arrays are released when it ends. */
typedef struct trial {
    pk_queue *queue;
    pk_device_info device;
    int number; /* among the checks of its file */
    pk_array *arrays[MOST_TRIAL_ARRAYS];
    int array_count;
    char finding[4096]; /* why it failed or was skipped, or what it measured */
    bool is_skipped;
} trial;

typedef struct named_check {
    const char *name;
    bool (*run)(trial *t);
} named_check;

/* Return whether all is well, and set the finding if not. */
bool trial_ran(trial *t, pk_status status);
bool trial_equal(trial *t, int64_t position, double got, double wanted);
bool trial_skip(trial *t, const char *reason);

/* A place for one more array's handle. */
pk_array **trial_array(trial *t);

/* Each gives the name of a check, or NULL beyond the last; and runs one. */
const char *operation_check_name(int number);
bool run_operation_check(trial *t);
const char *solver_check_name(int number);
bool run_solver_check(trial *t);
const char *kernel_check_name(int number);
bool run_kernel_check(trial *t);
const char *embedding_check_name(int number);
bool run_embedding_check(trial *t);

#endif
