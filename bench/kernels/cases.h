/* The examples' kernels as workloads. Each has an output that starts as zeros, and one or two random inputs. */
#ifndef BENCH_KERNELS_CASES_H
#define BENCH_KERNELS_CASES_H

#include <polykern/polykern.h>

typedef struct operand {
    pk_dtype type; /* none if there is no such operand */
    int rank;
    int64_t shape[3];
} operand;

typedef struct kernel_case {
    const char *file, *kernel;
    int64_t n; /* what the kernel by hand is told */
    int rank;
    int64_t range[3];
    operand out, inputs[2];
    /* Number `k` of the output, in f64. Inputs of u8 are the bytes of `a`. */
    double (*expected)(const float *a, const float *b, int64_t n, int64_t k);
    pk_value last_argument;
    bool has_fixed_group;
    int shared_bytes; /* for each item, by hand */
} kernel_case;

enum { MOST_CASES = 16 };

/* The sizes are for a GPU, or with `is_small` for a CPU. No input has more than `floats` f32. */
int cases_list(kernel_case *list, bool is_small, int64_t *floats);

size_t operand_bytes(const operand *o);

/* Ends the program unless a sample of the output is as expected. */
void case_check(const kernel_case *c, const char *who, const float *a, const float *b, const void *out);

#endif
