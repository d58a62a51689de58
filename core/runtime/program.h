/* Users' programs: their text, what they use, and what they declare. */
#ifndef PK_RUNTIME_PROGRAM_H
#define PK_RUNTIME_PROGRAM_H

#include <polykern/program.h>
#include <stdatomic.h>

#include "core/lang/lang.h"

struct pk_program {
    atomic_int references;
    pk_text name, text;
    pk_source source;
    pk_program **used; /* directly or not, each after those that it uses */
    int used_count;
    pk_sources sources;
    pk_module *module;
};

static inline pk_sources pk_program_sources(const pk_program *program) {
    return program ? program->sources : (pk_sources){0};
}

pk_status pk_program_signature(const pk_program *program, const char *kernel, pk_signature *signature);

#endif
