/* A step as a batch of matrix products, whose rows, columns and terms are each any number of dimensions. */
#ifndef PK_OPS_ROLES_H
#define PK_OPS_ROLES_H

#include "core/ops/pair.h"

/* Layers are columns that run another way. Only tiles have them: see kernels/contract_tile.pk. */
enum { PK_BATCH, PK_TILE_ROWS, PK_TILE_COLUMNS, PK_LAYERS, PK_TERMS, PK_ROLES };

_Static_assert((int)PK_TILE_ROWS == (int)PK_LEFT && (int)PK_TILE_COLUMNS == (int)PK_RIGHT, "an operand's lines");

typedef struct pk_roles {
    int sides[PK_SIDES]; /* the pair's output, its operand with the rows, and that with the columns */
    pk_dimensions of[PK_ROLES];
} pk_roles;

/* The operand along whose lines the output's memory runs gets the columns. Each role keeps the pair's order. */
void pk_assign_roles(pk_roles *roles, const pk_pair *pair);

/* Whether roles that were assigned for another pair are right for this one too. */
bool pk_roles_suit(const pk_roles *roles, const pk_pair *pair);

void pk_role_lengths(int64_t lengths[PK_ROLES], const pk_roles *roles, const pk_pair *pair);

#endif
