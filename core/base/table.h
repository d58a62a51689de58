/* A hash table from byte strings to pointers. Zero is an empty table. It takes no lock. */
#ifndef PK_BASE_TABLE_H
#define PK_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct pk_table {
    struct pk_table_entry **buckets;
    size_t bucket_count, count;
    uint64_t clock;
} pk_table;

/* NULL if there is no such key. */
void *pk_table_find(pk_table *table, const void *key, size_t length);

/* Adds or replaces, with a copy of the key. False if memory ran out. */
bool pk_table_put(pk_table *table, const void *key, size_t length, void *value);

/* Removes the entry that was found or put longest ago, and returns its value; NULL if there is none. */
void *pk_table_take_oldest(pk_table *table);

/* Leaves the values alone. */
void pk_table_free(pk_table *table);

uint64_t pk_hash(const void *key, size_t length);

#endif
