/* The calls that have begun, but have not yet told their arrays which queue used them. They run without the GIL, and
 * may compile for seconds. So a call that must be ordered with one of them waits for it first. */
#ifndef PK_PYTHON_TURNS_H
#define PK_PYTHON_TURNS_H

#include "storage.h"

typedef struct py_use {
    py_storage *storage;
    const struct py_operand *operand;
    bool is_list; /* read by an index set of the operand, which is never written */
    bool is_written;
} py_use;

/* On the heap, since Python may end a thread in the middle of a call. The GIL guards all of them. */
typedef struct py_turn {
    struct py_turn *next;
    pthread_t thread;
    const py_queue *queue;
    py_queues partners; /* borrowed: the streams of other libraries that it is ordered with */
    int use_count;
    py_use uses[];
} py_turn;

void py_add_turns(void);
bool py_are_turns_taken(void);

/* Joins the line, and waits for the earlier calls that it conflicts with. False if a signal's handler raised. */
bool py_turn_take(py_turn *turn);

/* Leaves the line if it is in it, and frees the turn. */
void py_turn_end(py_turn *turn);

#endif
