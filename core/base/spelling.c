#include "core/base/spelling.h"

#include <stdio.h>
#include <string.h>

#include "core/base/integer.h"

enum { LONGEST_WORD = 64, MOST_SLIPS = 3 };

static int lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* How many letters must be added, dropped, changed or swapped with a neighbour. Letter case is free. */
static int count_slips(const char *a, int a_length, const char *b, int b_length) {
    int slips[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (int i = 0; i <= a_length; i++) {
        for (int k = 0; k <= b_length; k++) {
            int64_t least = i + k;
            if (i > 0 && k > 0)
                least = pk_min(pk_min(slips[i - 1][k], slips[i][k - 1]) + 1,
                               slips[i - 1][k - 1] + (lower(a[i - 1]) != lower(b[k - 1])));
            if (i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1])
                least = pk_min(least, slips[i - 2][k - 2] + 1);
            slips[i][k] = (int)least;
        }
    }
    return slips[a_length][b_length];
}

void pk_speller_offer(pk_speller *speller, const char *candidate) {
    const int own = (int)strnlen(speller->word, LONGEST_WORD + 1), other = (int)strnlen(candidate, LONGEST_WORD + 1);
    /* One slip for every three letters: between shorter names, any guess would be wild. */
    const int64_t allowed = pk_min(pk_max(own, other) / 3, MOST_SLIPS);
    if (strcmp(speller->word, candidate) == 0 || own > LONGEST_WORD || other > LONGEST_WORD ||
        pk_abs(own - other) > allowed)
        return;
    const int distance = count_slips(speller->word, own, candidate, other);
    if (distance <= allowed && (!speller->best || distance < speller->distance)) {
        speller->best = candidate;
        speller->distance = distance;
    }
}

pk_suggestion pk_speller_suggest(const pk_speller *speller) {
    pk_suggestion suggestion = {""};
    if (speller->best)
        snprintf(suggestion.text, sizeof suggestion.text, "; did you mean '%s'?", speller->best);
    return suggestion;
}
