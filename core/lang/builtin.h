/* The table of built-in functions. Those about numbers are in check_builtin.c; those about the launch, groups
 * and memory are in check_intrinsic.c. */
#ifndef PK_LANG_BUILTIN_H
#define PK_LANG_BUILTIN_H

#include "core/lang/checker.h"

enum { PK_ANY_COUNT = -1 };

typedef struct pk_builtin {
    const char *name;
    int argument_count;
    int variant; /* tells apart the names that share a function */
    ir_value (*check)(pk_checker *c, const pk_node *call);
} pk_builtin;

typedef enum pk_launch_query {
    PK_GLOBAL_ID,
    PK_GLOBAL_SIZE,
    PK_LOCAL_ID,
    PK_GROUP_ID,
    PK_GROUP_SIZE,
    PK_GROUP_COUNT
} pk_launch_query;

ir_value pk_check_launch_query(pk_checker *c, const pk_node *call);
ir_value pk_check_in_range(pk_checker *c, const pk_node *call);
ir_value pk_check_size(pk_checker *c, const pk_node *call);
ir_value pk_check_barrier(pk_checker *c, const pk_node *call);
ir_value pk_check_subgroup_size(pk_checker *c, const pk_node *call);
ir_value pk_check_shuffle(pk_checker *c, const pk_node *call);
ir_value pk_check_atomic_add(pk_checker *c, const pk_node *call);
ir_value pk_check_wide(pk_checker *c, const pk_node *call); /* variant 1 stores */

/* The same bits as another type of the same size. */
ir_value pk_bit_cast(pk_checker *c, ir_value value, ir_type type);

#endif
