#include "core/ops/roles.h"

static int role_of(const pk_pair *pair, const int *sides, int dimension) {
    if (dimension >= pair->kept)
        return PK_TERMS;
    const bool is_row = pk_moves_along(pair, sides[PK_LEFT], dimension),
               is_column = pk_moves_along(pair, sides[PK_RIGHT], dimension);
    return is_row == is_column ? PK_BATCH : is_row ? PK_TILE_ROWS : PK_TILE_COLUMNS;
}

void pk_assign_roles(pk_roles *roles, const pk_pair *pair) {
    const int fastest = pk_fastest_dimension(pair, PK_OUT);
    *roles = (pk_roles){.sides = {PK_OUT, PK_LEFT, PK_RIGHT}};
    if (fastest >= 0 && role_of(pair, roles->sides, fastest) == PK_TILE_ROWS)
        *roles = (pk_roles){.sides = {PK_OUT, PK_RIGHT, PK_LEFT}};
    for (int d = 0; d < pair->count; d++)
        pk_dimensions_add(&roles->of[role_of(pair, roles->sides, d)], d);
}

bool pk_roles_suit(const pk_roles *roles, const pk_pair *pair) {
    for (int role = PK_TILE_ROWS; role <= PK_LAYERS; role++)
        for (int k = 0; k < roles->of[role].count; k++)
            if (pk_moves_along(pair, roles->sides[role == PK_TILE_ROWS ? PK_RIGHT : PK_LEFT], roles->of[role].items[k]))
                return false;
    return true;
}

void pk_role_lengths(int64_t lengths[PK_ROLES], const pk_roles *roles, const pk_pair *pair) {
    for (int role = 0; role < PK_ROLES; role++)
        lengths[role] = pk_dimensions_length(pair, &roles->of[role]);
}
