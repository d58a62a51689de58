#include "tools/entries.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

double host_budget(void) {
    const long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? (double)pages * (double)sysconf(_SC_PAGESIZE) / 2 : INFINITY;
}

bool entries_add(entry_list *list, entry added) {
    if (list->count == list->capacity) {
        const int64_t capacity = list->capacity + list->capacity / 2 + 64;
        const size_t bytes = sizeof added * (size_t)capacity;
        entry *items = (double)bytes <= host_budget() ? realloc(list->items, bytes) : NULL;
        if (!items)
            return false;
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = added;
    return true;
}

static int compare_entries(const void *first, const void *second) {
    const entry *a = first, *b = second;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

bool entries_merge(entry_list *list, entry *clash) {
    if (list->count > 0)
        qsort(list->items, (size_t)list->count, sizeof *list->items, compare_entries);
    bool has_clash = false;
    int64_t kept = 0;
    for (int64_t k = 0; k < list->count; k++) {
        const entry next = list->items[k];
        entry *last = kept > 0 ? &list->items[kept - 1] : NULL;
        if (!last || last->row != next.row || last->column != next.column) {
            list->items[kept++] = next;
            continue;
        }
        if (last->is_image && !next.is_image && (!has_clash || next.line < clash->line)) {
            *clash = next;
            has_clash = true;
        }
        last->value[0] += next.value[0];
        last->value[1] += next.value[1];
    }
    list->count = kept;
    return !has_clash;
}
