/* A memo of calls: from a call's key to its packed steps, so that a call like an earlier one is patched and not
 * planned.
 *
 *     pk_status status;
 *     return pk_memo_run(&queue->memo, &key, &status) ? status : pk_memo_keep(queue->memo, &key, operation(...));
 *
 * Each queue and each plan has its own, so there is no lock. It retains kernels, but no memory on the device. When it
 * is full, it starts afresh. */
#ifndef PK_RUNTIME_MEMO_H
#define PK_RUNTIME_MEMO_H

#include "core/runtime/call_key.h"

/* NULL is an empty one. */
typedef struct pk_memo pk_memo;

/* True if the call was known, and has been queued. Otherwise its steps are watched from now until pk_memo_keep. */
bool pk_memo_run(pk_memo **memo, const pk_call_key *key, pk_status *status);

/* Forgets the steps that have been watched, for a call that starts again. */
void pk_memo_retry(const pk_call_key *key);

/* Remembers the call if it has succeeded and can be repeated. Passes on its status. */
pk_status pk_memo_keep(pk_memo *memo, const pk_call_key *key, pk_status status);

void pk_memo_free(pk_memo *memo, pk_device *device);

/* For tests. */
int64_t pk_memo_hits(const pk_memo *memo);
size_t pk_memo_bytes(const pk_memo *memo);

#endif
