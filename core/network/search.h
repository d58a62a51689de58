/* Finding an order. The effort depends only on the network and never on a clock, so the answer repeats. */
#ifndef PK_NETWORK_SEARCH_H
#define PK_NETWORK_SEARCH_H

#include "core/network/schedule.h"

/* Writes the path of fewest operations among those found whose intermediates fit in `bytes`. If none does, it is the
 * one of least memory, or with `is_soft`, that of fewest operations. */
pk_status pk_search_path(const pk_network *network, double bytes, bool is_soft, int *path);

#endif
