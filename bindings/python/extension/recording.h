/* Recordings. Recorded calls are not ordered with other queues; each replay is, as one call with all their arrays. */
#ifndef PK_PYTHON_RECORDING_H
#define PK_PYTHON_RECORDING_H

#include "call.h"

typedef struct py_recording py_recording;

bool py_add_recordings(PyObject *module);

bool py_recording_keep(py_recording *recording, PyObject *array, bool is_written);
bool py_recording_note(py_recording *recording, const py_call *call);

#endif
