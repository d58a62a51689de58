/* All-reduce and all-gather. */
#include <inttypes.h>
#include <string.h>

#include "bindings/mpi/split.h"
#include "core/base/dtype.h"

static const char *const op_names[] = {
    [PK_SUM] = "PK_SUM",       [PK_PROD] = "PK_PROD",     [PK_MIN] = "PK_MIN", [PK_MAX] = "PK_MAX",
    [PK_ARGMIN] = "PK_ARGMIN", [PK_ARGMAX] = "PK_ARGMAX", [PK_ANY] = "PK_ANY", [PK_ALL] = "PK_ALL",
};

/* Waiting first reports an earlier kernel's fault, and refuses a queue that is being recorded or captured. */
static pk_status check_operands(pk_mpi_comm *comm, pk_array *out, const pk_array *in) {
    if (!out || !in)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "%s is NULL", out ? "in" : "out");
    PK_TRY(pk_queue_wait(comm->queue));
    return pk_mpi_check_output(comm->queue, "out", out);
}

static bool same_shape(pk_mpi_shape a, pk_mpi_shape b) {
    return a.rank == b.rank && memcmp(a.sizes, b.sizes, (size_t)a.rank * sizeof a.sizes[0]) == 0;
}

static pk_status check_reduction(const pk_array *out, pk_reduce_op op, const pk_array *in) {
    if (op < PK_SUM || op > PK_ALL)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "op is %d, but must be a pk_reduce_op other than PK_CUSTOM", (int)op);
    const pk_dtype from = pk_array_dtype(in), to = pk_array_dtype(out);
    if (pk_is_struct(from) || pk_is_struct(to))
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "%s holds structs, but must hold numbers; pk_array_member picks those",
                           pk_is_struct(from) ? "in" : "out");
    if (pk_is_complex(from) && op >= PK_MIN && op <= PK_ARGMAX)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "in is complex, and has no order for %s", op_names[op]);
    if (pk_is_complex(from) && !pk_is_complex(to) && op <= PK_PROD)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "in is complex, but out holds %s", pk_dtype_name(to));
    if (!pk_is_integer(from) && pk_is_integer(to) && op <= PK_MAX)
        return pk_mpi_fail(
            PK_ERROR_ARGUMENT,
            "in is real, but out holds %s and would drop its fraction; reduce into a real array, and copy that",
            pk_dtype_name(to));
    if (!same_shape(pk_mpi_shape_of(out), pk_mpi_shape_of(in)))
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "out has shape %s, but in has %s",
                           pk_mpi_shape_show(pk_mpi_shape_of(out), -1).text,
                           pk_mpi_shape_show(pk_mpi_shape_of(in), -1).text);
    return PK_OK;
}

static pk_status all_reduce(pk_mpi_comm *comm, pk_array *out, pk_reduce_op op, const pk_array *in,
                            const pk_mpi_all_reduce_params *theirs) {
    pk_mpi_all_reduce_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    PK_TRY(check_operands(comm, out, in));
    PK_TRY(check_reduction(out, op, in));
    const pk_dtype type = pk_array_dtype(out);
    pk_mpi_describe(&comm->team, " with %s, out %s,", op_names[op], pk_dtype_name(type));
    pk_mpi_describe_array(comm, "in", in, -1);

    const int64_t count = pk_array_count(in);
    pk_array *part, *whole;
    pk_mpi_split_for_reducing(comm, count, count * pk_element_bytes(pk_array_dtype(in)));
    PK_TRY(pk_mpi_reduce_parts(comm, &part, type, op, in, 1));
    PK_TRY(pk_mpi_join_parts(comm, &whole, type, part, 1));
    return pk_mpi_deliver(comm, out, whole);
}

pk_status pk_mpi_all_reduce(pk_mpi_comm *comm, pk_array *out, pk_reduce_op op, const pk_array *in,
                            const pk_mpi_all_reduce_params *params) {
    PK_TRY(pk_mpi_begin(comm, __func__));
    return pk_mpi_finish(comm, __func__, all_reduce(comm, out, op, in, params));
}

static pk_status check_part(const pk_array *out, const pk_array *in, int64_t axis) {
    const pk_mpi_shape whole = pk_mpi_shape_of(out), part = pk_mpi_shape_of(in);
    if (axis < 0 || axis >= whole.rank)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "axis is %" PRId64 ", but out has shape %s", axis,
                           pk_mpi_shape_show(whole, -1).text);
    pk_mpi_shape wanted = {0};
    for (int i = 0; i < whole.rank; i++)
        if (i != axis || part.rank == whole.rank)
            wanted.sizes[wanted.rank++] = i == axis ? part.sizes[i] : whole.sizes[i];
    if (!same_shape(part, wanted))
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "in has shape %s, but a part of out has %s",
                           pk_mpi_shape_show(part, -1).text, pk_mpi_shape_show(whole, (int)axis).text);
    return PK_OK;
}

static pk_status all_gather(pk_mpi_comm *comm, pk_array *out, const pk_array *in,
                            const pk_mpi_all_gather_params *theirs) {
    pk_mpi_all_gather_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    PK_TRY(check_operands(comm, out, in));
    PK_TRY(check_part(out, in, params.axis));
    const int axis = (int)params.axis;
    pk_mpi_describe(&comm->team, " with axis %d,", axis);
    pk_mpi_describe_array(comm, "out", out, -1);

    const bool has_axis = pk_array_rank(in) == pk_array_rank(out);
    const int64_t length = pk_array_extent(out, axis);
    PK_TRY(pk_mpi_split_as_given(comm, has_axis ? pk_array_extent(in, axis) : 1));
    if (pk_mpi_split_length(comm) != length)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "the ranks' parts add up to %" PRId64 " on axis %d, but out has %" PRId64,
                           pk_mpi_split_length(comm), axis, length);
    pk_array *target, *part, *whole;
    PK_TRY(pk_mpi_move_axis(&comm->scratch, &target, out, axis, 0));
    PK_TRY(pk_mpi_move_axis(&comm->scratch, &part, in, has_axis ? axis : 0, 0));
    PK_TRY(pk_mpi_join_parts(comm, &whole, pk_array_dtype(out), part, pk_mpi_width(target)));
    return pk_mpi_deliver(comm, target, whole);
}

pk_status pk_mpi_all_gather(pk_mpi_comm *comm, pk_array *out, const pk_array *in,
                            const pk_mpi_all_gather_params *params) {
    PK_TRY(pk_mpi_begin(comm, __func__));
    return pk_mpi_finish(comm, __func__, all_gather(comm, out, in, params));
}
