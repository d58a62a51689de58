/* Matching what a caller gives to a kernel's parameters. */
#ifndef PK_RUNTIME_MATCH_H
#define PK_RUNTIME_MATCH_H

#include "core/runtime/launch.h"

/* The position of the parameter with this name. */
pk_status pk_match_name(const pk_signature *signature, const char *name, int *position);

/* `values` has PK_MAX_ARGUMENTS places. Each parameter's gets the value that is given for it, or NULL. */
pk_status pk_match(const pk_signature *signature, int count, const pk_arg *args, const pk_value **values);

/* Checks that the value is of the kind that the parameter takes, and adds it. Only arrays need the queue. */
pk_status pk_match_pass(pk_arguments *arguments, const pk_queue *queue, const pk_parameter *parameter, pk_value value);

#endif
