/* The source that hands a map's or a reduction's operands to the user's formula. */
#ifndef PK_OPS_GLUE_H
#define PK_OPS_GLUE_H

#include "core/ops/operands.h"

/* Write the glue that map.pk describes, and the glue that is the terms of a fold. `operands` is a pk_operands. */
void pk_write_map_glue(pk_text *glue, const void *operands);
void pk_write_terms_glue(pk_text *glue, const void *operands);

#endif
