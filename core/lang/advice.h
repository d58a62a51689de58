/* What to write in place of the words that people bring from C, CUDA and OpenCL. */
#ifndef PK_LANG_ADVICE_H
#define PK_LANG_ADVICE_H

/* NULL if the word is not one of those. */
const char *pk_word_advice(const char *word);

/* For the text after a '#'. */
const char *pk_directive_advice(const char *text);

#endif
