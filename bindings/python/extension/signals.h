/* Running Python's signal handlers while the main thread waits, so that Ctrl-C gets through. */
#ifndef PK_PYTHON_SIGNALS_H
#define PK_PYTHON_SIGNALS_H

#include "module.h"

#include "core/base/interrupt.h"

bool py_add_signals(void);

/* In the main thread, around a call whose caller takes an exception. Releasing has no such caller. */
void py_signals_enter(void);
void py_signals_leave(void);

/* Without the GIL. True if a handler has raised, now or earlier in this call; the exception then stays set. */
bool py_is_interrupted(void);

/* A deadline for a wait of pthreads. */
struct timespec py_next_look_at_signals(void);

#endif
