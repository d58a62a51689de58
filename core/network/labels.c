#include "core/network/labels.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/integer.h"

/* A letter is named by its code. An axis under the ellipsis is -1 if it is the last there, -2 before that, and so on.
 */
enum { LETTER_CODES = 128 };

typedef struct label_text {
    char text[32];
} label_text;

static label_text show(const pk_labelling *l, int name) {
    label_text shown = {"an axis under '...'"};
    if (!l->has_letters)
        snprintf(shown.text, sizeof shown.text, "the label %d", name);
    else if (name > 0)
        snprintf(shown.text, sizeof shown.text, "the label '%c'", name);
    return shown;
}

static int compare_labels(const void *a, const void *b) {
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

void pk_sort_labels(int *labels, int count) {
    qsort(labels, (size_t)count, sizeof *labels, compare_labels);
}

static void collect_names(pk_labelling *l) {
    int total = 0;
    for (const pk_labels *term = l->terms; term < l->terms + l->count; term++)
        for (int axis = 0; axis < term->count; axis++)
            l->names[total++] = term->items[axis];
    pk_sort_labels(l->names, total);
    l->label_count = 0;
    for (int i = 0; i < total; i++) {
        if (i > 0 && l->names[i] == l->names[i - 1])
            continue;
        l->sizes[l->label_count] = 1;
        l->names[l->label_count++] = l->names[i];
    }
}

static int number_of(const pk_labelling *l, int name) {
    const int *found = bsearch(&name, l->names, (size_t)l->label_count, sizeof name, compare_labels);
    return found ? (int)(found - l->names) : -1;
}

/* A size of 1 broadcasts between operands, but not along a diagonal. */
static pk_status number_operand(pk_labelling *l, int operand) {
    pk_labels *term = &l->terms[operand];
    const pk_axis *axes = l->shapes[operand]->axes;
    for (int axis = 0; axis < term->count; axis++) {
        const int name = term->items[axis], label = term->items[axis] = number_of(l, name);
        const int first = pk_find_label(term->items, axis + 1, label);
        const int64_t size = axes[axis].size;
        if (axes[first].size != size)
            return pk_fail(PK_ERROR_ARGUMENT,
                           "axes %d and %d of operand %d share %s, but have the sizes %" PRId64 " and %" PRId64, first,
                           axis, operand, show(l, name).text, axes[first].size, size);
        if (size != 1 && l->sizes[label] != 1 && l->sizes[label] != size)
            return pk_fail(PK_ERROR_ARGUMENT,
                           "%s has size %" PRId64 " in axis %d of operand %d, but %" PRId64 " in an earlier operand",
                           show(l, name).text, size, axis, operand, l->sizes[label]);
        if (size != 1)
            l->sizes[label] = size;
    }
    return PK_OK;
}

/* Turns the names in the terms into numbers. */
static pk_status number_labels(pk_labelling *l) {
    collect_names(l);
    for (int i = 0; i < l->count; i++)
        PK_TRY(number_operand(l, i));
    pk_labels *result = &l->terms[l->count];
    for (int axis = 0; axis < result->count; axis++) {
        const int name = result->items[axis], label = result->items[axis] = number_of(l, name);
        if (label < 0)
            return pk_fail(PK_ERROR_ARGUMENT, "the result has %s, which no operand has", show(l, name).text);
        if (pk_find_label(result->items, axis, label) >= 0)
            return pk_fail(PK_ERROR_ARGUMENT, "the result has %s twice", show(l, name).text);
    }
    const pk_shape shape = pk_labelling_result(l);
    return pk_shape_read(&(pk_shape){0}, shape.rank, shape.sizes);
}

static pk_status refuse_result_rank(int64_t rank) {
    return pk_fail(PK_ERROR_LIMIT, "the result would have %" PRId64 " axes, but the limit is %d", rank, PK_MAX_RANK);
}

pk_status pk_label_by_integers(pk_labelling *l, int64_t count, const int *labels) {
    l->has_letters = false;
    int64_t needed = 0;
    for (int i = 0; i < l->count; i++)
        needed += l->shapes[i]->rank;
    if (count < needed)
        return pk_fail(PK_ERROR_ARGUMENT, "there are %" PRId64 " labels, but the operands have %" PRId64 " axes", count,
                       needed);
    if (count - needed > PK_MAX_RANK)
        return refuse_result_rank(count - needed);
    for (int i = 0; i <= l->count; i++) {
        l->terms[i].count = i < l->count ? l->shapes[i]->rank : (int)(count - needed);
        for (int axis = 0; axis < l->terms[i].count; axis++)
            l->terms[i].items[axis] = *labels++;
    }
    return number_labels(l);
}

/* The text of one term, up to a comma, an arrow or the end. */
typedef struct written_term {
    const char *start, *end;
    int64_t letter_count;
    bool has_ellipsis;
} written_term;

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static pk_status refuse_character(const char *subscripts, const char *at) {
    char shown[16];
    snprintf(shown, sizeof shown, *at > ' ' && *at <= '~' ? "'%c'" : "the byte %d", (unsigned char)*at);
    return pk_fail(PK_ERROR_ARGUMENT, "the subscripts have %s at position %td, where a letter%s should be", shown,
                   at - subscripts, *at == '.' ? " or the term's only '...'" : "");
}

static pk_status scan_term(written_term *term, const char *subscripts, const char *start) {
    *term = (written_term){.start = start};
    const char *at = start;
    for (; *at && *at != ',' && strncmp(at, "->", 2) != 0; at++) {
        if (is_letter(*at)) {
            term->letter_count++;
        } else if (strncmp(at, "...", 3) == 0 && !term->has_ellipsis) {
            term->has_ellipsis = true;
            at += 2;
        } else if (*at != ' ') {
            return refuse_character(subscripts, at);
        }
    }
    term->end = at;
    return PK_OK;
}

static void name_axes(pk_labels *names, const written_term *term, int hidden) {
    names->count = 0;
    for (const char *at = term->start; at < term->end; at++) {
        if (is_letter(*at))
            names->items[names->count++] = (unsigned char)*at;
        for (; *at == '.' && hidden > 0; hidden--)
            names->items[names->count++] = -hidden;
    }
}

/* Leaves `*at` at the arrow or the end, and tells the most axes that an ellipsis stands for. */
static pk_status read_operands(pk_labelling *l, const char *subscripts, const char **at, int *hidden) {
    int64_t count = 1;
    for (const char *c = subscripts; *c && *c != '>'; c++)
        count += *c == ',';
    if (count != l->count)
        return pk_fail(PK_ERROR_ARGUMENT, "the subscripts are for %" PRId64 " operands, but there are %d", count,
                       l->count);
    for (int i = 0; i < l->count; i++) {
        written_term term;
        PK_TRY(scan_term(&term, subscripts, i == 0 ? subscripts : *at + 1));
        const int rank = l->shapes[i]->rank;
        if (term.has_ellipsis ? term.letter_count > rank : term.letter_count != rank)
            return pk_fail(PK_ERROR_ARGUMENT, "operand %d has %d axes, but its subscripts '%.*s' name %" PRId64, i,
                           rank, (int)pk_min(term.end - term.start, 80), term.start, term.letter_count);
        name_axes(&l->terms[i], &term, rank - (int)term.letter_count);
        *hidden = (int)pk_max(*hidden, rank - term.letter_count);
        *at = term.end;
    }
    return PK_OK;
}

/* With no arrow, the result has the ellipsis, and then the letters that come once, by their codes. */
static void imply_result(const pk_labelling *l, char text[LETTER_CODES]) {
    int uses[LETTER_CODES] = {0}, length = snprintf(text, LETTER_CODES, "...");
    for (const pk_labels *term = l->terms; term < l->terms + l->count; term++)
        for (int axis = 0; axis < term->count; axis++)
            uses[pk_max(term->items[axis], 0)]++;
    for (int code = 1; code < LETTER_CODES; code++)
        if (uses[code] == 1)
            text[length++] = (char)code;
    text[length] = '\0';
}

pk_status pk_label_by_subscripts(pk_labelling *l, const char *subscripts) {
    l->has_letters = true;
    const char *at = subscripts;
    int hidden = 0;
    PK_TRY(read_operands(l, subscripts, &at, &hidden));
    char implied[LETTER_CODES];
    if (!*at)
        imply_result(l, implied);
    written_term result;
    PK_TRY(scan_term(&result, subscripts, *at ? at + 2 : implied));
    if (*result.end)
        return refuse_character(subscripts, result.end);
    if (hidden > 0 && !result.has_ellipsis)
        return pk_fail(PK_ERROR_ARGUMENT, "'...' stands for %d axes, so the result needs it too", hidden);
    if (result.letter_count + hidden > PK_MAX_RANK)
        return refuse_result_rank(result.letter_count + hidden);
    name_axes(&l->terms[l->count], &result, hidden);
    return number_labels(l);
}

pk_shape pk_labelling_result(const pk_labelling *l) {
    const pk_labels *result = &l->terms[l->count];
    pk_shape shape = {.rank = result->count};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.sizes[axis] = l->sizes[result->items[axis]];
    return shape;
}
