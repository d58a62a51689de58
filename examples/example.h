/* What the examples share, so that each shows only what is new in it. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <math.h>
#include <polykern/polykern.h>
#include <stdio.h>
#include <stdlib.h>

/* Where the .pk files are. The build sets this; without it, run from the top of the repository. */
#ifndef EXAMPLES
#define EXAMPLES "examples"
#endif

static inline void must(pk_status status) {
    if (status != PK_OK) {
        fprintf(stderr, "%s\n", pk_last_error());
        exit(1);
    }
}

static inline void *allocate(int64_t count, size_t size) {
    void *memory = calloc((size_t)count, size);
    if (!memory) {
        fprintf(stderr, "out of memory\n");
        exit(1);
    }
    return memory;
}

/* From 0 to 1, and the same in every run. */
static inline float random_float(void) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (float)(state >> 8) * 0x1p-24f;
}

static inline float *random_floats(int64_t count) {
    float *values = allocate(count, sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = random_float();
    return values;
}

/* Ends the program unless the device's number is near the host's. */
static inline void expect(double got, double wanted, double tolerance) {
    if (!(fabs(got - wanted) <= tolerance)) {
        fprintf(stderr, "the device gave %.9g, but the host %.9g\n", got, wanted);
        exit(1);
    }
}

#endif
