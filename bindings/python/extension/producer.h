/* The libraries that have a current stream. They are found among the modules that the program has imported. */
#ifndef PK_PYTHON_PRODUCER_H
#define PK_PYTHON_PRODUCER_H

#include "loan.h"
#include "queue.h"

/* These numbers are also in polykern/_hooks.py. */
typedef enum py_producer { PY_TORCH, PY_CUPY, PY_PRODUCER_COUNT } py_producer;

/* A new reference to the queue for its current stream on the device, or NULL if it does not use such devices. With
 * `skips_default`, the default stream gives NULL too. */
bool py_producer_queue(py_producer producer, py_device *device, bool skips_default, py_queue **queue);

/* Describes a plain tensor without borrowing it, until Python code next runs. False, with no error, if it cannot. */
bool py_producer_glance(py_producer producer, PyObject *tensor, pk_dl_tensor *described);

/* Borrows one of its tensors, and orders nothing. */
py_loan *py_producer_lend(py_producer producer, const char *name, PyObject *tensor, bool *is_conjugated);

#endif
