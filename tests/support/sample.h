/* Random views with a plain model of them on the host.
 *
 * A sample's memory is poison, NaN where the type has one, except for the view's own elements. Guard padding lies
 * before and after, so a kernel that reads or writes outside its view gives itself away. */
#ifndef TESTS_SAMPLE_H
#define TESTS_SAMPLE_H

#include "tests/support/harness.h"
#include "tests/support/numbers.h"

enum { SAMPLE_RANK = 5 };

typedef struct shape {
    int rank;
    int64_t sizes[SAMPLE_RANK];
} shape;

typedef enum axis_kind {
    AXIS_DENSE,
    AXIS_PADDED,
    AXIS_STRIDED,
    AXIS_REVERSED,
    AXIS_SORTED,   /* a list of half the positions */
    AXIS_SHUFFLED, /* the same in any order */
    AXIS_SPARSE,   /* a shuffled list of one position in 40 */
    AXIS_REPEATED  /* a list with repeats, which cannot be written through */
} axis_kind;

typedef struct arrangement {
    axis_kind kinds[SAMPLE_RANK];
    int order[SAMPLE_RANK]; /* each axis's place in memory, slowest first; all zeros for row-major */
    int misalignment;       /* elements */
    bool is_conjugated;     /* or, for f32 and f64, the imaginary part of a conjugate */
} arrangement;

typedef struct sample {
    pk_array *view, *base;
    pk_dtype type;
    shape shape;
    int64_t count;
    int64_t *places; /* of each element in the memory, in row-major order */
    void *memory;    /* what the device should hold */
    int64_t memory_count;
    bool is_conjugated;
} sample;

int64_t shape_count(shape s);

/* Where element `i` of shape `full` is in an array of shape `own` that is broadcast to it. */
int64_t broadcast_place(shape own, shape full, int64_t i);

/* The lines of a shape along one axis: element `k` of line `line` is at place_in_line(lines, line, k). */
typedef struct line_set {
    int64_t count, length, stride;
} line_set;
line_set lines_along(shape s, int axis);
int64_t place_in_line(line_set lines, int64_t line, int64_t k);

shape random_shape(int rank, int64_t most_elements);
arrangement random_arrangement(int rank, bool is_output);
pk_dtype random_type(void);

/* The view holds small whole numbers. Everything is kept until the test ends. */
sample make_sample(pk_dtype type, shape s, arrangement a);
sample random_sample(pk_dtype type, shape s, bool is_output);

/* The same view of a host array with the same contents. */
sample moved_to_host(sample s);

number sample_at(const sample *s, int64_t i);

/* These change only the host's model, until upload() makes the device agree. */
void sample_set(sample *s, int64_t i, number value);
void sample_poison(sample *s);
void upload(const sample *s);

/* The device's memory is as the model says, in the view and around it. */
void check_sample(const sample *s, const char *what);

/* Runs a random case for each of some seeds: `quick` of them, or `full` in a full run. PK_TEST_SEED runs one, and
 * PK_TEST_SEEDS that many. */
void for_each_seed(void (*run)(void), int quick, int full);
extern int current_seed;

#endif
