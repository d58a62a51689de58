/* Polykern: describe a kernel once, and run it on CUDA, HIP or OpenCL.
 *
 * Rules that hold for every header:
 *  - Handles are opaque and counted. Whoever creates or retains one releases it. Releasing NULL does nothing,
 *    and releasing something that queued work still uses is safe.
 *  - Arguments come in this order: what the call makes, the queue, outputs, inputs, params, and what it only reports.
 *  - A call that is refused changes nothing, and sets the handle that it would have made to NULL. One that runs out of
 *    memory or meets a vendor's failure may have written a part of its outputs.
 *  - Pointers to shapes, lists, strings and host data are not kept after a call returns, except by wrapping.
 *  - A queue, a plan or a recording serves one thread at a time. Every other handle may be shared between threads.
 *  - Names that start with pk_detail or PK_DETAIL serve the macros, and are not for programs.
 */
#ifndef POLYKERN_POLYKERN_H
#define POLYKERN_POLYKERN_H

#include "array.h"
#include "cache.h"
#include "common.h"
#include "compile.h"
#include "device.h"
#include "dlpack.h"
#include "einsum.h"
#include "index_set.h"
#include "launch.h"
#include "map.h"
#include "matmul.h"
#include "matvec.h"
#include "native.h"
#include "plan.h"
#include "program.h"
#include "queue.h"
#include "random.h"
#include "recording.h"
#include "reduce.h"
#include "scan.h"
#include "sort.h"
#include "sparse.h"
#include "value.h"
#include "view.h"

#endif
