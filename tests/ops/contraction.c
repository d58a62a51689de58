#include "tests/ops/contraction.h"

#include <stdio.h>
#include <string.h>

static const char *term_of(const contraction *c, int term, int *rank) {
    const char *start = term == 0 ? c->subscripts : strchr(c->subscripts, term == 1 ? ',' : '>') + 1;
    *rank = (int)strcspn(start, ",-");
    return start;
}

shape term_shape(const contraction *c, int term) {
    shape s;
    const char *letters = term_of(c, term, &s.rank);
    for (int i = 0; i < s.rank; i++)
        s.sizes[i] = c->sizes[letters[i] - 'a'];
    return s;
}

static void add_letter(char *term, char letter) {
    const size_t length = strlen(term), place = (size_t)random_below((int64_t)length + 1);
    memmove(term + place + 1, term + place, length - place + 1);
    term[place] = letter;
}

contraction random_contraction(int64_t most_terms) {
    static const int lacking[] = {1, 0, 2, 1, 0, 2, -1}; /* the term without each letter */
    for (;;) {
        contraction c = {0};
        char terms[3][SAMPLE_RANK + 1] = {0};
        int64_t work = 1;
        for (int k = 0; k < LENGTH(lacking); k++) {
            if (k < 3 ? random_below(8) == 0 : random_below(2))
                continue;
            work *= c.sizes[k] = RANDOM_CHOICE(int64_t, 1, 2, 3, 4, 5, 8, 12, 16, 24, 33, 48, 70, 132, 300);
            for (int term = 0; term < 3; term++)
                if (term != lacking[k])
                    add_letter(terms[term], (char)('a' + k));
        }
        snprintf(c.subscripts, sizeof c.subscripts, "%s,%s->%s", terms[0], terms[1], terms[2]);
        bool fits = work <= most_terms && work >= most_terms / 64;
        for (int term = 0; term < 3; term++)
            fits = fits && shape_count(term_shape(&c, term)) <= 100000;
        if (fits)
            return c;
    }
}

void check_contraction(const contraction *c, sample *out, const sample *a, const sample *b, number alpha, number beta) {
    int64_t strides[LENGTH(c->sizes)][3] = {{0}}, sizes[LENGTH(c->sizes)], work = 1;
    for (int term = 0; term < 3; term++) {
        int rank;
        const char *letters = term_of(c, term, &rank);
        for (int64_t stride = 1; rank > 0; stride *= c->sizes[letters[rank] - 'a'])
            strides[letters[--rank] - 'a'][term] += stride;
    }
    for (int k = 0; k < LENGTH(sizes); k++)
        work *= sizes[k] = strchr(c->subscripts, 'a' + k) ? c->sizes[k] : 1;

    number *sums = keep_memory(sizeof(number) * (size_t)(out->count + a->count + b->count + 1)),
           *left = sums + out->count, *right = left + a->count;
    for (int64_t i = 0; i < a->count; i++)
        left[i] = sample_at(a, i);
    for (int64_t i = 0; i < b->count; i++)
        right[i] = sample_at(b, i);
    for (int64_t at[3] = {0}, digits[LENGTH(sizes)] = {0}; work > 0; work--) {
        sums[at[2]] += left[at[0]] * right[at[1]];
        for (int k = 0, carries = true; k < LENGTH(sizes) && carries; k++) {
            carries = ++digits[k] == sizes[k];
            for (int term = 0; term < 3; term++)
                at[term] += strides[k][term] * (carries ? 1 - sizes[k] : 1);
            digits[k] *= !carries;
        }
    }
    for (int64_t i = 0; i < out->count; i++)
        sample_set(out, i, alpha * sums[i] + (beta == 0 ? 0 : beta * sample_at(out, i)));
    check_sample(out, c->subscripts);
}

static pk_value value_of(number n) {
    return cimag(n) != 0 ? PK_VALUE(n) : pk_real(creal(n));
}

void check_einsum(const contraction *c, sample *out, const sample *a, const sample *b, number alpha, number beta) {
    if (beta == 0) {
        sample_poison(out);
        upload(out);
    }
    OK(pk_einsum(q, out->view, c->subscripts, PK_ARRAYS(a->view, b->view),
                 PK_PARAMS(pk_einsum_params, .alpha = value_of(alpha), .beta = value_of(beta))));
    check_contraction(c, out, a, b, alpha, beta);
}
