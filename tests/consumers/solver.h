/* A user's library with Polykern inside. Each copy of it exports one table, named `solver`. */
#ifndef SOLVER_H
#define SOLVER_H

#include <stdbool.h>

typedef struct solver_calls {
    /* Opens a queue, and keeps the matrix {{1, 2}, {3, 4}} times `scale` on it. */
    bool (*open)(float scale);
    /* That row of the matrix times (1, 10), or -1 after a failure. */
    float (*multiply)(int row);
    const char *(*error)(void);
    long long (*bytes_used)(void);
    void (*close)(void);
} solver_calls;

#endif
