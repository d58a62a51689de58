/* What NVIDIA's OpenCL compiler can be told only in its output, which is PTX. */
#ifndef PK_OPENCL_NVIDIA_H
#define PK_OPENCL_NVIDIA_H

#include "core/base/text.h"

/* How many groups the source wants a compute unit to hold, or 0. */
int pk_cl_wished_groups(const char *source);

/* Copies a binary with that wish in it. False if it is not PTX, or if memory runs out. */
bool pk_cl_add_wish(pk_text *wishing, const pk_text *binary, int groups);

#endif
