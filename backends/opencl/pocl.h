/* Taking turns at PoCL's own cache. PoCL removes a program's file there before it writes it again, so a build can fail,
 * or give a binary with a part missing, while another process builds the same source. */
#ifndef PK_OPENCL_POCL_H
#define PK_OPENCL_POCL_H

#include "backends/opencl/devices.h"

enum { PK_POCL_PATIENCE_MS = 60000, PK_POCL_NO_TURN = -1 };

bool pk_cl_is_pocl(cl_platform_id platform);

/* Waits until no other process or thread has the turn for this source. Gives PK_POCL_NO_TURN if patience runs out, or
 * the folder cannot hold a lock; the caller then builds without one. A process that dies gives up its turns. */
int pk_pocl_take_turn(const char *source, int patience_ms);
void pk_pocl_end_turn(int turn);

#endif
