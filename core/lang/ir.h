/* The checked form of one kernel, which the emitter prints. Types are concrete, conversions are explicit, and
 * dead branches are gone. Expressions are shallow and have no side effects: those are statements, so every
 * backend runs them in the same order. */
#ifndef PK_LANG_IR_H
#define PK_LANG_IR_H

#include "core/base/dtype.h"
#include "core/lang/arena.h"

/* All zero is void. `is_index` marks the type of addresses, whose width each launch chooses: see pk_index_type. */
typedef struct ir_type {
    pk_dtype dtype;
    bool is_index;
    const struct ir_record *record;
} ir_type;

typedef struct ir_member {
    const char *name;
    ir_type type;
    int64_t offset;
} ir_member;

/* A struct, with members; or else a vector or a struct's array, with lanes. All have C's layout. */
typedef struct ir_record {
    const char *name;
    int id, member_count;
    ir_member *members;
    ir_type lane;
    int rank;
    const int64_t *extents;
    int64_t lane_count;
    bool is_vector;
    int64_t bytes, alignment;
    struct ir_record *next;
} ir_record;

/* What may make a value differ between the items of a group: one bit for each parameter of its function that
 * it depends on, and these if it differs whatever they are. */
typedef uint64_t ir_variation;
#define IR_VARIES ((ir_variation)1 << 63)
#define IR_VARIES_BY_SUBGROUP ((ir_variation)1 << 62)
#define IR_FOLLOWS_FASTEST_ID ((ir_variation)1 << 61) /* computed from it, and not merely chosen by it */
enum { IR_PARAMETER_BITS = 61 };

/* Which items must reach an operation together. */
typedef enum ir_team { IR_GROUP, IR_SUBGROUP, IR_TEAM_COUNT } ir_team;

typedef struct ir_range {
    int64_t low, high; /* both included */
} ir_range;

/* What a condition around the present statement says of a variable: see ranges.h. */
typedef struct ir_guard {
    ir_range range;
    int64_t made_at;
} ir_guard;

typedef struct ir_variable {
    const char *name;
    int id;
    ir_type type;
    int64_t length;      /* elements, if it is a private or local array */
    bool is_pointer;     /* an inout parameter, or a private array that was passed in */
    bool is_host_number; /* among a formula's operands */
    ir_variation variation;
    ir_range range;
    ir_guard guard;
    int64_t assigned_at; /* 0 if it keeps its first value */
    bool is_spread;      /* it has a value for each item of the group: see item_loops.h */
    const struct ir_statement *only_loop;
    struct ir_variable *next;
} ir_variable;

typedef enum ir_space { IR_GLOBAL, IR_LOCAL, IR_PRIVATE } ir_space;

typedef struct ir_array {
    const char *name;
    ir_space space;
    ir_type type;
    int rank;
    ir_variable *storage; /* local and private */
    const int64_t *extents;
    int argument; /* global */
    const pk_spec *spec;
    bool is_written;
    uint8_t *access; /* gathers the PK_ACCESS bits */
    struct ir_array *next;
} ir_array;

/* For an array with holes, by its argument: whether the element at some indices is there. */
#define PK_PRESENCE_MACRO "PRESENT%d"

typedef enum ir_kind {
    IR_CONSTANT,  /* integer, or real for a floating type */
    IR_VARIABLE,  /* variable; for a private array, only as an argument */
    IR_WORD,      /* launch word number `integer`, as this type */
    IR_UNARY,     /* text, as in C */
    IR_BINARY,    /* text, as in C, on operands of one type */
    IR_SELECT,    /* three operands */
    IR_CAST,      /* as in C */
    IR_MEMBER,    /* text */
    IR_LANE,      /* operands[0][the other operands] */
    IR_ELEMENT,   /* array[operands], as stored; then `integer` strides further along the last axis */
    IR_INTRINSIC, /* text(operands), from the prelude */
    IR_ATOMIC,    /* text(space, type, &operands[0], the other operands) */
    IR_CALL       /* function(operands) */
} ir_kind;

typedef struct ir_expression {
    ir_kind kind;
    ir_type type;
    bool is_weak;           /* a literal or a host number, which adapts to what it meets */
    bool notes_fault;       /* an intrinsic that also gets the context, and a site if it has a label */
    bool has_lost_fraction; /* see pk_loses_fraction */
    bool wraps;             /* signed arithmetic that may overflow, which C allows only in unsigned types */
    const ir_range *range;  /* if the launch bounds it */
    ir_variation varies;    /* of an intrinsic, whatever its operands */
    bool pools_first;       /* it sees all its team's first operands, so their differences do not carry over */
    int depth, count;
    const struct ir_expression **operands;
    const char *text;
    int64_t integer;
    double real;
    ir_variable *variable;
    const ir_array *array;
    const struct ir_function *function;
    const char *label;                   /* for messages: the built-in that was called, or the array that was indexed */
    bool is_group_operation, must_agree; /* the latter: its operand must be the same for the whole group */
    ir_team team;
    pk_place place;
} ir_expression;

typedef const ir_expression *ir_value;

typedef enum ir_statement_kind {
    IR_DECLARE,   /* variable = value, or zeros */
    IR_ASSIGN,    /* target = value */
    IR_EVALUATE,  /* value */
    IR_LOAD,      /* `count` elements from the aligned element `value`, into the private `variable` at `at` */
    IR_STORE,     /* the other way */
    IR_IF,        /* if (value) body else other */
    IR_LOOP,      /* loop { before; if (!value) break; body; other }, where `continue` goes to `other` */
    IR_EACH_ITEM, /* body, for each item of the group in turn */
    IR_LEAVE,     /* to just after the IR_IF that has the same `count` */
    IR_BREAK,
    IR_CONTINUE,
    IR_RETURN
} ir_statement_kind;

enum { IR_UNROLL_FULLY = -1 };

typedef struct ir_statement {
    ir_statement_kind kind;
    int count, at;   /* for a loop, count is how far to unroll; 0 leaves that open */
    bool is_shifted; /* a load whose element need not be aligned */
    ir_value target, value;
    ir_variable *variable;
    struct ir_statement *before, *body, *other, *next;
    ir_variation exits; /* of a loop: what decides which items go round again */
    pk_place culprit;   /* and a condition that makes those differ */
    struct ir_statement *earlier_assignment;
} ir_statement;

typedef struct ir_function {
    const char *name;
    int id;
    ir_type result;
    ir_variable *parameters;
    ir_statement *body;
    bool has_effects, is_library;
    ir_range result_range;
    bool is_spread;      /* it is called once for the whole group */
    ir_variable *spread; /* its spread variables, other than its parameters */
    int64_t cost, private_bytes;
    /* Set by pk_check_uniformity. */
    const char *group_operations[IR_TEAM_COUNT]; /* one of each kind that it reaches, if any */
    ir_variation result_variation, must_be_uniform[IR_TEAM_COUNT];
    struct ir_function *next;
} ir_function;

typedef struct ir_program {
    pk_arena *arena;
    const pk_request *request;
    ir_record *records;     /* each after those it contains */
    ir_function *functions; /* each after those it calls; the kernel is last */
    ir_array *arrays;       /* global and local */
    pk_slot *words;
    int word_count, word_capacity;
    int64_t group[3];
    int resident_groups; /* that a compute unit should hold at once; 0 leaves that to the vendor */
    bool uses_subgroups, has_item_loops, notes_faults;
    bool sees_group; /* the request's group is a constant to the checker */
    pk_outcome outcome;
    int site_count;
    int64_t local_bytes;
    pk_text *sites, *structs;
    struct ir_marked_source *marked_sources; /* in which those lie */
} ir_program;

/* Checks the requested kernel, filling in the program. Unless the outcome is PK_GENERATED, there is no kernel. */
pk_status pk_check_kernel(const pk_module *module, ir_program *program, const ir_function **kernel);

/* Refuses group operations that only some items would reach. Callees must have been done first. */
void pk_check_uniformity(pk_arena *arena, ir_function *function);

/* The number of the launch word for this slot, which is added if it is new. */
int pk_ir_word(ir_program *program, pk_slot slot);

/* The first of the parts that make up one axis of a global array; its rank gives the end. */
bool pk_ir_has_holes(const ir_array *array);
int pk_ir_first_part(const ir_array *array, int axis);

int64_t pk_ir_type_bytes(ir_type type);
int64_t pk_ir_type_alignment(ir_type type); /* inside a struct */
const char *pk_ir_type_name(ir_type type);

static inline bool ir_is_part(ir_value value) {
    return value->kind == IR_MEMBER || value->kind == IR_LANE;
}

/* What is left of `a[i].b[k]` without its members and lanes. */
static inline ir_value ir_root(ir_value value) {
    while (ir_is_part(value))
        value = value->operands[0];
    return value;
}

static inline bool ir_uses_groups(const ir_function *function) {
    return function->group_operations[IR_GROUP] || function->group_operations[IR_SUBGROUP];
}

static inline bool ir_is_vector(ir_type type) {
    return type.record && type.record->is_vector;
}

static inline bool ir_is_void(ir_type type) {
    return !type.dtype && !type.record;
}

static inline bool ir_same_type(ir_type a, ir_type b) {
    return a.dtype == b.dtype && a.is_index == b.is_index && a.record == b.record;
}

static inline ir_type ir_plain(pk_dtype dtype) {
    return (ir_type){.dtype = dtype};
}

#endif
