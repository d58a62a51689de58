/* Reading a text file of numbers as people save it: any line ending, a BOM, tabs, blank lines, Fortran exponents. */
#ifndef TOOLS_LINES_H
#define TOOLS_LINES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { LINE_BYTES = 4096, LINE_FIELDS = 8, LINES_MESSAGE_BYTES = 1024 };

typedef struct lines {
    FILE *file;
    const char *path;
    int64_t number; /* of the current line */
    char text[LINE_BYTES];
    char *fields[LINE_FIELDS];
    int field_count; /* may be more than `fields` holds; 0 at the end of the file */
    bool has_fields; /* some line has had them, so a banner can no longer come */
    char *message;   /* LINES_MESSAGE_BYTES */
} lines;

/* Every function here returns false on failure, having written the message. A path of "-" is standard input. */
bool lines_open(lines *in, const char *path, char *message);
void lines_close(lines *in);

/* Moves to the next line that has fields. A comment runs from % or # to the end of its line, except that a
 * Matrix Market banner is fields like any others. */
bool lines_next(lines *in);

/* Writes "path:line: ...". */
bool lines_fail(const lines *in, const char *format, ...) __attribute__((format(printf, 2, 3)));

bool lines_real(const lines *in, int field, double *value);

/* A whole number from `lowest` to `highest`; `what` names it in the message. */
bool lines_whole(const lines *in, int field, const char *what, int64_t lowest, int64_t highest, int64_t *value);

#endif
