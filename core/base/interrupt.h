/* Waits that a host program can cut short, as Python does for Ctrl-C. A vendor's own waits cannot be, so the one thread
 * that asks for this looks at the device in turns. */
#ifndef PK_BASE_INTERRUPT_H
#define PK_BASE_INTERRUPT_H

#include <pthread.h>

#include "core/base/error.h"

/* Only that thread's calls give this. Work that they have queued still runs. */
#define PK_INTERRUPTED ((pk_status)127)

enum { PK_INTERRUPT_PERIOD_NS = 50000000 };

/* Before any other call. `is_requested` is called in that thread, with none of the library's locks held. */
void pk_allow_interrupts(pthread_t thread, bool (*is_requested)(void));

bool pk_is_interruptible(void);

/* Asks until the answer is yes. It gives PK_INTERRUPTED or else PK_OK: a failure is left for the wait that follows. */
typedef pk_status pk_is_done_function(void *context, void *event, bool *done);
pk_status pk_poll(pk_is_done_function *is_done, void *context, void *event, bool is_cpu);

/* On the host's steady clock. */
int64_t pk_nanoseconds(void);

#endif
