/* The contractions among the fixed workloads. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bench/operations/workload.h"

typedef struct contraction {
    const char *subscripts;
    int sizes[MOST_AXES]; /* of the letters from a on, where n is 16384 */
    bool is_compute_bound, has_f64_form;
} contraction;

static const contraction contractions[] = {
    /* A tensor times a matrix */
    {"bda,dc->abc", {384, 384, 24, 384}, false, true},
    {"dbea,ec->abcd", {96, 84, 24, 84, 96}, false, true},
    {"dca,bd->abc", {384, 24, 376, 384}, false, false},
    {"adc,bd->abc", {384, 24, 376, 384}, false, false},
    {"deca,be->abcd", {96, 24, 84, 96, 84}, false, false},
    {"ebad,ce->abcd", {96, 84, 24, 84, 96}, false, false},
    {"efbad,cf->abcde", {48, 36, 24, 36, 48, 36}, false, false},
    {"ecbfa,fd->abcde", {48, 36, 36, 24, 48, 48}, false, false},
    /* A small product at each point of a grid */
    {"adc,dbc->abc", {24, 24, 65536, 24}, false, false},
    /* Coupled cluster: the triples, whose inner axis is short, and then the doubles */
    {"dega,gfbc->abcdef", {24, 20, 20, 24, 20, 20, 24}, false, true},
    {"dfgb,geac->abcdef", {24, 20, 20, 24, 20, 20, 24}, false, false},
    {"efgc,gdab->abcdef", {24, 20, 20, 20, 24, 20, 24}, false, false},
    {"gdbc,efga->abcdef", {24, 20, 20, 20, 24, 20, 24}, false, false},
    {"aebf,dfce->abcd", {84, 84, 84, 84, 84, 84}, true, true},
    {"eafd,fbec->abcd", {72, 72, 72, 72, 72, 72}, true, false},
    {"acd,dbc->ab", {384, 376, 384, 376}, true, false},
    {"ac,cb->ab", {4096, 4096, 4096}, true, true},
};

/* The workload's axes are the result's letters and then the summed ones, which is the order of the alphabet here. */
static operand operand_of(const workload *w, pk_dtype type, const char *letters) {
    char order[MOST_AXES + 1] = "";
    for (size_t k = 0; k < strcspn(letters, ",-"); k++)
        order[k] = (char)(letters[k] - 'a' + '0');
    return packed_operand(w, type, order);
}

/* The work is proportional to n * n * n. */
static workload workload_of(const contraction *c, pk_dtype type, int64_t n) {
    workload w = {.family = c->is_compute_bound ? "compute" : "narrow", .operation = CONTRACT, .input_count = 2};
    while (w.rank < MOST_AXES && c->sizes[w.rank])
        w.rank++;
    int length = snprintf(w.name, sizeof w.name, "%s, ", c->subscripts);
    for (int k = 0; k < w.rank; k++) {
        w.sizes[k] = (int64_t)ceil(c->sizes[k] * pow((double)n / 16384, 3.0 / w.rank));
        length += snprintf(w.name + length, sizeof w.name - (size_t)length, "%s%" PRId64, k ? " x " : "", w.sizes[k]);
    }
    if (type != PK_F32)
        snprintf(w.name + length, sizeof w.name - (size_t)length, " in %s", pk_dtype_name(type));
    w.inputs[0] = operand_of(&w, type, c->subscripts);
    w.inputs[1] = operand_of(&w, type, strchr(c->subscripts, ',') + 1);
    w.output = operand_of(&w, type, strchr(c->subscripts, '>') + 1);
    return w;
}

int list_contractions(workload *list, int64_t n) {
    int count = 0;
    for (int is_compute_bound = 0; is_compute_bound < 2; is_compute_bound++)
        for (const contraction *c = contractions; c < contractions + sizeof contractions / sizeof *c; c++)
            for (int is_wide = 0; is_wide <= c->has_f64_form && c->is_compute_bound == is_compute_bound; is_wide++)
                list[count++] = workload_of(c, is_wide ? PK_F64 : PK_F32, n);
    return count;
}
