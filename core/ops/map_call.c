/* The public call of a map. */
#include <polykern/map.h>

#include "core/base/value.h"
#include "core/ops/map.h"
#include "core/runtime/memo.h"
#include "core/runtime/profile.h"
#include "core/runtime/program.h"

static pk_status map(pk_queue *queue, const char *statements, int count, const pk_arg *args,
                     const pk_map_params *theirs) {
    PK_TRY(pk_queue_ready(queue));
    pk_map_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    pk_profile_detail(queue, params.name ? params.name : statements);
    pk_call_key key;
    pk_arg marked[PK_MAX_OPERANDS];
    pk_key_begin(&key, queue, __func__);
    pk_key_add_word(&key, pk_program_sources(params.program).id);
    pk_key_add_text(&key, statements);
    args = pk_key_add_operands(&key, count, args, marked);
    pk_status status;
    if (pk_memo_run(&queue->memo, &key, &status))
        return status;
    const pk_source source = {params.name ? params.name : "<map>", statements};
    return pk_memo_keep(queue->memo, &key, pk_map_operands(queue, source, params.program, count, args));
}

pk_status pk_map(pk_queue *queue, const char *statements, int count, const pk_arg *operands,
                 const pk_map_params *params) {
    return pk_queue_finish(queue, __func__, map(queue, statements, count, operands, params));
}
