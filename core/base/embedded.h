/* Source files compiled into the library: kernels, the language's own helpers, and the preludes. */
#ifndef PK_BASE_EMBEDDED_H
#define PK_BASE_EMBEDDED_H

typedef struct pk_source {
    const char *name;
    const char *text;
} pk_source;

/* Written at build time by tools/embed.c. Each is named after its file: kernels/map.pk is pk_source_map. */
#include "embedded_sources.h"

#endif
