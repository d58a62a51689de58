#include "core/base/table.h"

#include <stdlib.h>
#include <string.h>

typedef struct pk_table_entry {
    struct pk_table_entry *next;
    void *value;
    uint64_t hash, last_used;
    size_t length;
    unsigned char key[];
} entry;

static uint64_t mix(uint64_t hash, uint64_t word) {
    return ((hash << 29 | hash >> 35) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

/* In two lanes, whose multiplications overlap. */
uint64_t pk_hash(const void *key, size_t length) {
    const unsigned char *bytes = key;
    uint64_t even = length, odd = 0, pair[2];
    for (; length >= sizeof pair; length -= sizeof pair, bytes += sizeof pair) {
        memcpy(pair, bytes, sizeof pair);
        even = mix(even, pair[0]);
        odd = mix(odd, pair[1]);
    }
    if (length >= sizeof *pair) {
        memcpy(pair, bytes, sizeof *pair);
        even = mix(even, pair[0]);
    }
    for (size_t i = length & sizeof *pair; i < length; i++)
        odd = mix(odd, bytes[i]);
    const uint64_t hash = mix(even, odd ^ odd >> 32);
    return hash ^ hash >> 32;
}

static entry *find_entry(const pk_table *table, const void *key, size_t length, uint64_t hash) {
    if (table->bucket_count == 0)
        return NULL;
    for (entry *e = table->buckets[hash & (table->bucket_count - 1)]; e; e = e->next)
        if (e->hash == hash && e->length == length && memcmp(e->key, key, length) == 0)
            return e;
    return NULL;
}

void *pk_table_find(pk_table *table, const void *key, size_t length) {
    entry *e = find_entry(table, key, length, pk_hash(key, length));
    if (!e)
        return NULL;
    e->last_used = ++table->clock;
    return e->value;
}

static void link_entry(pk_table *table, entry *e) {
    entry **bucket = &table->buckets[e->hash & (table->bucket_count - 1)];
    e->next = *bucket;
    *bucket = e;
}

static bool grow(pk_table *table) {
    const pk_table old = *table;
    const size_t bucket_count = old.bucket_count ? 2 * old.bucket_count : 64;
    entry **buckets = calloc(bucket_count, sizeof(entry *));
    if (!buckets)
        return false;
    table->buckets = buckets;
    table->bucket_count = bucket_count;
    for (size_t i = 0; i < old.bucket_count; i++) {
        for (entry *e = old.buckets[i], *next; e; e = next) {
            next = e->next;
            link_entry(table, e);
        }
    }
    free(old.buckets);
    return true;
}

bool pk_table_put(pk_table *table, const void *key, size_t length, void *value) {
    const uint64_t hash = pk_hash(key, length);
    entry *e = find_entry(table, key, length, hash);
    if (!e) {
        if (table->count == table->bucket_count && !grow(table))
            return false;
        e = malloc(sizeof *e + length);
        if (!e)
            return false;
        e->hash = hash;
        e->length = length;
        memcpy(e->key, key, length);
        link_entry(table, e);
        table->count++;
    }
    e->value = value;
    e->last_used = ++table->clock;
    return true;
}

void *pk_table_take_oldest(pk_table *table) {
    entry **oldest = NULL;
    for (size_t i = 0; i < table->bucket_count; i++)
        for (entry **link = &table->buckets[i]; *link; link = &(*link)->next)
            if (!oldest || (*link)->last_used < (*oldest)->last_used)
                oldest = link;
    if (!oldest)
        return NULL;
    entry *e = *oldest;
    void *value = e->value;
    *oldest = e->next;
    table->count--;
    free(e);
    return value;
}

void pk_table_free(pk_table *table) {
    for (size_t i = 0; i < table->bucket_count; i++) {
        for (entry *e = table->buckets[i], *next; e; e = next) {
            next = e->next;
            free(e);
        }
    }
    free(table->buckets);
    *table = (pk_table){0};
}
