/* The public call of a map. */
#include <polykern/map.h>

#include "core/base/value.h"
#include "core/ops/map.h"
#include "core/runtime/profile.h"

static pk_status map(pk_queue *queue, const char *statements, int count, const pk_arg *args,
                     const pk_map_params *theirs) {
    PK_TRY(pk_queue_ready(queue));
    pk_map_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    pk_profile_detail(queue, params.name ? params.name : statements);
    return pk_map_operands(queue, (pk_source){params.name ? params.name : "<map>", statements}, params.program, count,
                           args);
}

pk_status pk_map(pk_queue *queue, const char *statements, int count, const pk_arg *operands,
                 const pk_map_params *params) {
    return pk_queue_finish(queue, __func__, map(queue, statements, count, operands, params));
}
