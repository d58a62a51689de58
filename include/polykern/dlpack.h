/* Exchanging arrays through DLPack, with no copy. This header does not need DLPack's own, and goes with it.
 *
 * Threads: each call follows the rule of its queue. Any thread may call an exported tensor's deleter. */
#ifndef POLYKERN_DLPACK_H
#define POLYKERN_DLPACK_H

#include "common.h"

struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* Takes over a tensor on the queue's device, or one on the CPU, which becomes a host array (see native.h). Its deleter
 * is called as pk_wrap_params.release is. A refused tensor stays yours. Order its producer's work before the queue's.
 */
PK_API pk_status pk_array_from_dlpack(pk_array **array, pk_queue *queue, struct DLManagedTensorVersioned *tensor);
PK_API pk_status pk_array_from_dlpack_legacy(pk_array **array, pk_queue *queue, struct DLManagedTensor *tensor);

/* Makes a tensor that holds the array's memory until its deleter is called. `queue` is the one in whose stream the
 * consumer will work: the memory is not used again until that work has finished. Gathered and conjugated views are
 * refused, as are structs, and a read-only array in the legacy form, which cannot say so. */
PK_API pk_status pk_array_to_dlpack(struct DLManagedTensorVersioned **tensor, pk_queue *queue, const pk_array *array);
PK_API pk_status pk_array_to_dlpack_legacy(struct DLManagedTensor **tensor, pk_queue *queue, const pk_array *array);

#endif
