/* Packing a view's elements side by side, in the order in which they lie in memory. */
#ifndef PK_LAYOUT_PACK_H
#define PK_LAYOUT_PACK_H

#include "core/layout/layout.h"

/* Makes the layout of such a copy, and returns its bytes. Axes along which the view is broadcast stay so. */
int64_t pk_layout_pack(pk_layout *packed, const pk_layout *layout);

/* Whether two layouts have one type, sign and shape, no lists, and the same strides. */
bool pk_layouts_match(const pk_layout *a, const pk_layout *b);

/* Whether the view is laid out as its packed copy would be: one run of memory, in order. */
bool pk_layout_is_packed(const pk_layout *layout);

/* Copy on the host, between a view of `memory` and its packed copy. */
void pk_pack_elements(char *packed, const char *memory, const pk_layout *layout);
void pk_unpack_elements(char *memory, const pk_layout *layout, const char *packed);

/* Whether each stride steps over all that the smaller ones reach, so that no element can be named twice. Broadcast axes
 * do not count. */
bool pk_layout_nests(const pk_layout *layout);

#endif
