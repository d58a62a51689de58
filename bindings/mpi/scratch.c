#include "bindings/mpi/scratch.h"

#include <inttypes.h>
#include <stdio.h>

pk_mpi_shape pk_mpi_shape_of(const pk_array *array) {
    pk_mpi_shape shape = {.rank = pk_array_rank(array)};
    for (int i = 0; i < shape.rank; i++)
        shape.sizes[i] = pk_array_extent(array, i);
    return shape;
}

pk_mpi_shape_text pk_mpi_shape_show(pk_mpi_shape shape, int own_axis) {
    pk_mpi_shape_text shown = {"("};
    size_t length = 1;
    for (int i = 0; i < shape.rank; i++) {
        char size[24] = "any";
        if (i != own_axis)
            snprintf(size, sizeof size, "%" PRId64, shape.sizes[i]);
        length += (size_t)snprintf(shown.text + length, sizeof shown.text - length, "%s%s", i ? ", " : "", size);
    }
    shown.text[length] = ')';
    return shown;
}

void pk_mpi_scratch_release(pk_mpi_scratch *scratch, int kept) {
    while (scratch->count > kept)
        pk_array_release(scratch->arrays[--scratch->count]);
}

pk_status pk_mpi_keep(pk_mpi_scratch *scratch, pk_array **array, pk_status status) {
    PK_TRY(status);
    if (scratch->count == PK_MPI_MAX_SCRATCH) {
        pk_array_release(*array);
        return pk_mpi_fail(PK_ERROR_LIMIT, "the call needs more than %d arrays of its own", PK_MPI_MAX_SCRATCH);
    }
    scratch->arrays[scratch->count++] = *array;
    return PK_OK;
}

pk_status pk_mpi_allocate(pk_mpi_scratch *scratch, pk_array **array, pk_dtype type, int rank, const int64_t *shape) {
    return pk_mpi_keep(scratch, array, pk_array_create(array, scratch->queue, type, rank, shape, NULL));
}

pk_status pk_mpi_reshape(pk_mpi_scratch *scratch, pk_array **view, const pk_array *array, int rank,
                         const int64_t *shape) {
    return pk_mpi_keep(scratch, view, pk_array_reshape(view, scratch->queue, array, rank, shape));
}

pk_status pk_mpi_slice(pk_mpi_scratch *scratch, pk_array **view, const pk_array *array, int64_t start, int64_t count) {
    const pk_index range = count > 0 ? PK_RANGE(start, start + count) : PK_RANGE(0, 0);
    return pk_mpi_keep(scratch, view, pk_array_view(view, scratch->queue, array, 1, &range));
}

pk_status pk_mpi_move_axis(pk_mpi_scratch *scratch, pk_array **view, const pk_array *array, int from, int to) {
    const int rank = pk_array_rank(array);
    int axes[PK_MAX_RANK];
    for (int i = 0; i < rank; i++) {
        const int among_others = i - (i > to);
        axes[i] = i == to ? from : among_others + (among_others >= from);
    }
    return pk_mpi_keep(scratch, view, pk_array_permute(view, scratch->queue, array, rank, axes));
}

/* What is refused while looking at a view is no failure of the call, so it leaves this thread's message as it was. */
static bool is_dense(pk_queue *queue, const pk_array *array, pk_array_memory_info *place) {
    char saved[PK_MESSAGE_SIZE];
    snprintf(saved, sizeof saved, "%s", pk_last_error());
    if (pk_array_memory(queue, array, place) != PK_OK) {
        pk_set_last_error(saved);
        return false;
    }
    if (pk_array_count(array) == 0)
        return true;
    int64_t stride = 1;
    for (int i = pk_array_rank(array) - 1; i >= 0; stride *= pk_array_extent(array, i--))
        if (pk_array_extent(array, i) > 1 && place->strides[i] != stride)
            return false;
    return true;
}

pk_status pk_mpi_flatten(pk_mpi_scratch *scratch, pk_array **flat, const pk_array *array, pk_dtype type) {
    pk_array_memory_info place = {.size = sizeof place};
    if (pk_array_dtype(array) != type || !is_dense(scratch->queue, array, &place) || place.is_host) {
        const pk_mpi_shape shape = pk_mpi_shape_of(array);
        pk_array *copy;
        PK_TRY(pk_mpi_allocate(scratch, &copy, type, shape.rank, shape.sizes));
        PK_TRY(pk_copy(scratch->queue, copy, array));
        array = copy;
    }
    return pk_mpi_reshape(scratch, flat, array, PK_SHAPE(pk_array_count(array)));
}

pk_status pk_mpi_check_output(pk_queue *queue, const char *name, pk_array *array) {
    pk_array *same = NULL; /* making any view checks the device */
    pk_status status = pk_array_view(&same, queue, array, 0, NULL);
    pk_array_release(same);
    if (status == PK_OK)
        status = pk_array_check_as_output(array);
    return status == PK_OK ? PK_OK : pk_mpi_fail(status, "%s cannot be written: %s", name, pk_last_error());
}
