/* A workload, as data: an operation, and how each of its operands lies in memory.
 *
 * All operands have the workload's axes. An operand is made from a row-major block, whose axes are the workload's in
 * the order `order`, by picking from each. Each element is a hash of its place in memory, so the host can work out any
 * result without holding the data: see reference.h. */
#ifndef BENCH_OPERATIONS_WORKLOAD_H
#define BENCH_OPERATIONS_WORKLOAD_H

#include <polykern/polykern.h>

enum { MOST_AXES = 7, MOST_INPUTS = 3 };

typedef enum operation {
    /* Maps of the inputs x, y and w. */
    COPY,      /* z = x */
    ADD,       /* z = x + y */
    AXPY,      /* z = 0.5 * x + y */
    SCALE_ADD, /* z = x * y + w */
    /* Reductions along the axes that z lacks. */
    SUM,      /* of x */
    MAXIMUM,  /* of x */
    ARGMAX,   /* of x */
    DISTANCE, /* the sum of (x - y) * (x - y) */
    /* Products of the matrix x and the vector y. The axes are the batch, if any, then the rows and the columns. */
    MATVEC,
    SYMMETRIC, /* from the lower triangle */
    CONTRACT   /* the sum of x * y along the axes that z lacks, by einsum */
} operation;

typedef enum pick {
    WHOLE,    /* the first `size` of `stored`, which is more if the axis is padded */
    ABSENT,   /* the operand has no such axis: an input is broadcast along it, and z is reduced along it */
    REVERSED, /* the same entries as WHOLE, backwards */
    STEPPED,  /* every (stored / size)th */
    SORTED,   /* a random list without repeats, ascending */
    SHUFFLED  /* the same in any order */
} pick;

typedef struct operand {
    pk_dtype type;
    pick picks[MOST_AXES];
    int64_t stored[MOST_AXES]; /* the block's size along each of the workload's axes; 1 where it is ABSENT */
    int order[MOST_AXES];      /* the workload's axes as they lie in memory, slowest first */
    int64_t offset;            /* elements before the block, in memory that is itself aligned */
} operand;

typedef struct workload {
    char name[160];
    const char *family; /* "dense", "view", "map", "reduce", "sweep"; or of contractions, "narrow" or "compute" */
    operation operation;
    int rank;
    int64_t sizes[MOST_AXES];
    int input_count;
    operand inputs[MOST_INPUTS], output; /* x, y and w are operands 0, 1 and 2 */
} workload;

static inline bool is_map(operation o) {
    return o <= SCALE_ADD;
}

static inline bool is_product(operation o) {
    return o == MATVEC || o == SYMMETRIC;
}

const char *operation_name(operation o);

/* The fixed workloads, for matrices of side n. Returns their count, which is at most MOST_WORKLOADS. */
enum { MOST_WORKLOADS = 96 };
int list_workloads(workload *list, int64_t n);
int list_contractions(workload *list, int64_t n); /* which are the last of those */

/* The sweep's workload with this seed. The elements of its x have `bytes` or more. */
workload random_workload(uint64_t seed, int64_t bytes);

/* An operand that is one block with no gaps. `order` names its axes, slowest first, as in "10"; it lacks the others. */
operand packed_operand(const workload *w, pk_dtype type, const char *order);

/* Steps a seeded generator. */
uint32_t random_bits(uint64_t *state);

static inline bool is_listed(pick how) {
    return how == SORTED || how == SHUFFLED;
}

/* The positions that an operand picks along an axis, `sizes[axis]` of them, for the caller to free. */
int64_t *picked_positions(const workload *w, const operand *o, int axis);

/* One of them, where the axis is not listed. */
int64_t regular_position(const workload *w, const operand *o, int axis, int64_t i);

/* In elements: how far apart the block's entries are along an axis, and all that the operand's memory holds. */
int64_t block_stride(const workload *w, const operand *o, int axis);
int64_t memory_count(const workload *w, const operand *o);

/* How many copies of x a timing rotates among, so that none is timed out of the cache. They hold the same values. */
int copy_count(const workload *w);

/* The bytes in the distinct 64-byte blocks that the workload must read, and write. */
typedef struct traffic {
    double read, written;
} traffic;
traffic least_traffic(const workload *w);

/* Prints one line of JSON, with the fields above under their own names, and enums as lower-case words. */
void print_workload(const workload *w);

#endif
