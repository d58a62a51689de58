/* Whether views share memory, judged by address. */
#ifndef PK_LAYOUT_OVERLAP_H
#define PK_LAYOUT_OVERLAP_H

#include "core/layout/layout.h"

/* b's buffer starts `distance` bytes after a's. The answer is exact, except that a list with holes counts as its whole
 * axis, and that it is "yes" where the search grows too long, which takes strides that do not nest. */
pk_status pk_layouts_overlap(const pk_layout *a, const pk_layout *b, int64_t distance, bool *overlap);

/* Whether walking the axis meets an element twice. For a list with holes, only the device can tell. */
pk_status pk_axis_repeats(const pk_axis *axis, bool *repeats);

/* Whether steps along different axes can lead to one element, which takes strides that do not nest. A list counts as
 * its whole axis. */
pk_status pk_layout_axes_meet(const pk_layout *layout, bool *meet);

#endif
