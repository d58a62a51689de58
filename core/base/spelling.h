/* Finds the name that a misspelt word most likely meant. */
#ifndef PK_BASE_SPELLING_H
#define PK_BASE_SPELLING_H

/* Set `word`, and leave the rest zero. Then offer each candidate; of equally near ones, the first stays. */
typedef struct pk_speller {
    const char *word;
    const char *best; /* NULL while none is near enough */
    int distance;
} pk_speller;

void pk_speller_offer(pk_speller *speller, const char *candidate);

/* "; did you mean 'name'?", or "", to pass straight to a message. */
typedef struct pk_suggestion {
    char text[96];
} pk_suggestion;

pk_suggestion pk_speller_suggest(const pk_speller *speller);

#endif
