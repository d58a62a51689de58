/* Checked mode on the host: a queue's record of the first bad index, and the kernels that may have filled it. */
#ifndef PK_RUNTIME_CHECKING_H
#define PK_RUNTIME_CHECKING_H

#include "core/runtime/cache.h"

pk_status pk_checking_open(pk_queue *queue);
void pk_checking_close(pk_queue *queue);

/* Before a launch: keeps the variant until the next wait, and gives the record's memory. */
pk_status pk_checking_watch(pk_queue *queue, pk_variant *variant, const char *kernel, int range_rank, void **memory);

/* After a wait: fails if an index was out of bounds since the one before. */
pk_status pk_checking_report(pk_queue *queue);

#endif
