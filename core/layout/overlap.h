/* Whether views share memory, judged by address. */
#ifndef PK_LAYOUT_OVERLAP_H
#define PK_LAYOUT_OVERLAP_H

#include "core/layout/layout.h"

/* For two layouts in one buffer. The answer is exact, except that it is "yes" where the search grows too
 * long, which takes strides that do not nest. */
pk_status pk_layouts_overlap(const pk_layout *a, const pk_layout *b, bool *overlap);

/* Whether walking the axis meets an element twice. Views make axes that are independent of each other, so a
 * view overlaps itself only if one of its axes does. */
pk_status pk_axis_repeats(const pk_axis *axis, bool *repeats);

#endif
