#include "core/base/interrupt.h"

#include <sched.h>
#include <time.h>

#include "core/base/integer.h"

/* Short waits spin, as a GPU's driver does. On a CPU that takes a core from the kernel, so it soon gives way to pauses,
 * which add only a small share to the time that has passed. */
enum { GPU_SPIN_NS = 20000000, CPU_SPIN_NS = 200000, PAUSE_SHARE = 128, LONGEST_PAUSE_NS = 1000000 };

static pthread_t interruptible;
static bool (*asks_to_stop)(void);

void pk_allow_interrupts(pthread_t thread, bool (*is_requested)(void)) {
    interruptible = thread;
    asks_to_stop = is_requested;
}

bool pk_is_interruptible(void) {
    return asks_to_stop && pthread_equal(interruptible, pthread_self());
}

int64_t pk_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

pk_status pk_poll(pk_is_done_function *is_done, void *context, void *event, bool is_cpu) {
    const int64_t began = pk_nanoseconds();
    int64_t asked = 0;
    for (bool done = false; is_done(context, event, &done) == PK_OK && !done;) {
        const int64_t waited = pk_nanoseconds() - began;
        if (waited - asked > PK_INTERRUPT_PERIOD_NS) {
            if (asks_to_stop())
                return pk_fail(PK_INTERRUPTED, "the wait was interrupted");
            asked = waited;
        }
        if (waited > (is_cpu ? CPU_SPIN_NS : GPU_SPIN_NS))
            nanosleep(&(const struct timespec){.tv_nsec = pk_min(waited / PAUSE_SHARE, LONGEST_PAUSE_NS)}, NULL);
        else if (is_cpu)
            sched_yield();
    }
    return PK_OK;
}
