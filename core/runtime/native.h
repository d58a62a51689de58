/* Arrays of the caller's memory, and saying where an array's memory is. */
#ifndef PK_RUNTIME_NATIVE_H
#define PK_RUNTIME_NATIVE_H

#include <polykern/native.h>

/* pk_array_wrap or pk_array_wrap_host, and pk_array_memory, within another public call. */
pk_status pk_wrap_memory(pk_array **array, pk_queue *queue, pk_dtype type, int rank, const int64_t *shape, void *memory,
                         const pk_wrap_params *params, bool is_host);
pk_status pk_export_memory(pk_queue *queue, const pk_array *array, pk_array_memory_info *info);

#endif
