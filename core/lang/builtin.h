/* The built-in functions. check_builtin.c has their table, and each kind has a file of its own. */
#ifndef PK_LANG_BUILTIN_H
#define PK_LANG_BUILTIN_H

#include "core/lang/checker.h"

enum { PK_ANY_COUNT = -1 };

/* A built-in either checks its own call, or is a function of numbers, and then applies to vectors too. */
typedef struct pk_builtin {
    const char *name;
    int argument_count;
    int variant;      /* tells apart the names that share a function */
    const char *text; /* likewise: an operator, or a helper of the library */
    int flags;        /* of pk_builtin_flag */
    ir_value (*check)(pk_checker *c, const pk_node *call);
    ir_value (*apply)(pk_checker *c, const struct pk_builtin *builtin, ir_value *values);
} pk_builtin;

ir_value pk_apply_builtin(pk_checker *c, const pk_builtin *builtin, const ir_value *values);

/* check_maths.c */
enum { PK_MATHS_IS_COSTLY = 1, PK_MATHS_TAKES_COMPLEX = 2, PK_MATHS_IS_FAST = 4, PK_MATHS_GIVES_INTEGER = 8 };
enum { PK_REAL_PART, PK_IMAGINARY_PART, PK_CONJUGATE };
ir_value pk_apply_maths(pk_checker *c, const pk_builtin *builtin, ir_value *values);
ir_value pk_apply_to_reals(pk_checker *c, const pk_builtin *builtin, ir_value *values); /* a library helper */
ir_value pk_apply_ldexp(pk_checker *c, const pk_builtin *builtin, ir_value *values);
ir_value pk_apply_abs(pk_checker *c, const pk_builtin *builtin, ir_value *values);
ir_value pk_apply_extreme(pk_checker *c, const pk_builtin *builtin, ir_value *values); /* variant 1 is max */
ir_value pk_apply_clamp(pk_checker *c, const pk_builtin *builtin, ir_value *values);
ir_value pk_apply_select(pk_checker *c, const pk_builtin *builtin, ir_value *values);
ir_value pk_apply_part(pk_checker *c, const pk_builtin *builtin, ir_value *values);
ir_value pk_apply_arg(pk_checker *c, const pk_builtin *builtin, ir_value *values);
ir_value pk_apply_complex(pk_checker *c, const pk_builtin *builtin, ir_value *values);
ir_value pk_apply_class(pk_checker *c, const pk_builtin *builtin, ir_value *values); /* variant: for integers */
ir_value pk_check_split(pk_checker *c, const pk_node *call);

/* check_bits.c */
enum { PK_COUNT_ONES, PK_COUNT_LEADING, PK_COUNT_TRAILING };
ir_value pk_apply_bit_count(pk_checker *c, const pk_builtin *builtin, ir_value *values);
ir_value pk_apply_mul_hi(pk_checker *c, const pk_builtin *builtin, ir_value *values);
ir_value pk_check_bit_cast(pk_checker *c, const pk_node *call);
ir_value pk_bit_cast(pk_checker *c, ir_value value, ir_type type); /* to another type of the same size */

/* check_vector.c */
typedef enum pk_across { PK_ACROSS_SUM, PK_ACROSS_ANY, PK_ACROSS_ALL } pk_across;
ir_value pk_check_across_lanes(pk_checker *c, const pk_node *call);

/* check_launch.c */
typedef enum pk_launch_query {
    PK_GLOBAL_ID,
    PK_GLOBAL_SIZE,
    PK_LOCAL_ID,
    PK_GROUP_ID,
    PK_GROUP_SIZE,
    PK_GROUP_COUNT
} pk_launch_query;

typedef enum pk_team_query {
    PK_ITEM_NUMBER,
    PK_ITEM_COUNT,
    PK_SUBGROUP_SIZE,
    PK_SUBGROUP_LANE,
    PK_SUBGROUP_ID,
    PK_SUBGROUP_COUNT
} pk_team_query;

void pk_require_kernel(pk_checker *c, const pk_node *call);
ir_value pk_check_launch_query(pk_checker *c, const pk_node *call);
ir_value pk_check_team_query(pk_checker *c, const pk_node *call);
ir_value pk_check_in_range(pk_checker *c, const pk_node *call);
ir_value pk_check_size(pk_checker *c, const pk_node *call);
ir_value pk_check_presence(pk_checker *c, const pk_node *call);

/* check_fault.c */
ir_value pk_check_note_fault(pk_checker *c, const pk_node *call);

/* check_group.c */
typedef enum pk_collective {
    PK_MOVES,
    PK_ADDS,
    PK_MINIMISES,
    PK_MAXIMISES,
    PK_ORS,
    PK_ANDS,
    PK_COMBINES
} pk_collective;
ir_value pk_check_barrier(pk_checker *c, const pk_node *call);
ir_value pk_check_shuffle(pk_checker *c, const pk_node *call); /* variant 1 names the lane, and 0 a mask */
ir_value pk_check_ballot(pk_checker *c, const pk_node *call);
ir_value pk_check_collective(pk_checker *c, const pk_node *call);
ir_value pk_check_combine(pk_checker *c, const pk_node *call);

/* check_atomic.c */
typedef enum pk_atomic {
    PK_ATOMIC_ADD,
    PK_ATOMIC_SUB,
    PK_ATOMIC_MIN,
    PK_ATOMIC_MAX,
    PK_ATOMIC_BITWISE,
    PK_ATOMIC_EXCHANGE,
    PK_ATOMIC_COMPARE
} pk_atomic;
ir_value pk_check_atomic(pk_checker *c, const pk_node *call);

/* check_random.c */
enum { PK_DRAWS_BITS, PK_DRAWS_INTEGER, PK_DRAWS_UNIFORM, PK_DRAWS_NORMAL };
ir_value pk_check_philox(pk_checker *c, const pk_node *call);
ir_value pk_check_random(pk_checker *c, const pk_node *call);

/* check_wide.c */
enum { PK_LOADS_CHUNK, PK_LOADS_FROM, PK_STORES_CHUNK };
ir_value pk_check_wide(pk_checker *c, const pk_node *call); /* variant 1 stores */

#endif
