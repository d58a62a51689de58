/* The entries of a sparse matrix on the host, as a file lists them. */
#ifndef TOOLS_ENTRIES_H
#define TOOLS_ENTRIES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct entry {
    int64_t row, column; /* from 0 */
    double value[2];
    int64_t line;  /* of the file */
    bool is_image; /* the line lists (column, row), and a symmetry implies this one */
} entry;

typedef struct entry_list {
    entry *items; /* the caller frees it */
    int64_t count, capacity;
} entry_list;

/* The most that one list, or one set of vectors, may take of the host's memory. Linux grants more than it has and
 * then kills the process, so a failed allocation is no guard. */
double host_budget(void);

/* Returns false if there is no memory. */
bool entries_add(entry_list *list, entry added);

/* Sorts by row and column, and adds up repeats in the order of their lines. Returns false if some element is both
 * listed and implied; `clash` is then the first line's entry to make it so. */
bool entries_merge(entry_list *list, entry *clash);

#endif
