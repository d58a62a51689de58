/* DLPack, in terms of wrapping memory and handing it out. */
#include <polykern/dlpack.h>
#include <stdlib.h>

#include "core/base/dlpack_abi.h"
#include "core/base/dtype.h"
#include "core/runtime/array.h"
#include "core/runtime/native.h"

static uint8_t code_of(pk_dtype type) {
    return type == PK_BOOL        ? PK_DL_BOOL
           : pk_is_signed(type)   ? PK_DL_INT
           : pk_is_unsigned(type) ? PK_DL_UINT
           : type == PK_BF16      ? PK_DL_BFLOAT
           : pk_is_complex(type)  ? PK_DL_COMPLEX
                                  : PK_DL_FLOAT;
}

static pk_status read_type(const pk_dl_tensor *tensor, pk_dtype *type) {
    for (*type = PK_BOOL; *type <= PK_C128 && tensor->lanes == 1; ++*type)
        if (code_of(*type) == tensor->code && 8 * pk_dtype_size(*type) == tensor->bits)
            return PK_OK;
    return pk_fail(PK_ERROR_UNSUPPORTED, "the tensor's type has code %d, %d bits and %d lanes, which is no pk_dtype",
                   tensor->code, tensor->bits, tensor->lanes);
}

static pk_status read_place(const pk_dl_tensor *tensor, const pk_device *device, bool *is_host) {
    const int kind = tensor->device_type, own = device->backend->dlpack_device;
    *is_host = kind == PK_DL_CPU || kind == PK_DL_CUDA_HOST || kind == PK_DL_ROCM_HOST;
    /* A handle is checked against the context, since producers number OpenCL's devices in their own ways. */
    const bool is_here =
        kind == own && (tensor->device_id == device->ordinal || !device->description.traits.has_addresses);
    if (*is_host || is_here || (kind == PK_DL_CUDA_MANAGED && own == PK_DL_CUDA))
        return PK_OK;
    return pk_fail(PK_ERROR_ARGUMENT,
                   "the tensor is on DLPack's device (%d, %d), but the queue is on %s, which is (%d, %d)", kind,
                   tensor->device_id, device->selector, own, device->ordinal);
}

static pk_status import(pk_array **array, pk_queue *queue, const pk_dl_tensor *tensor, pk_wrap_params params) {
    PK_TRY(pk_queue_ready(queue));
    pk_dtype type;
    bool is_host;
    PK_TRY(read_type(tensor, &type));
    PK_TRY(read_place(tensor, queue->device, &is_host));
    params.size = sizeof params;
    params.strides = tensor->strides;
    params.offset = (int64_t)tensor->byte_offset;
    return pk_wrap_memory(array, queue, type, tensor->rank, tensor->shape, tensor->data, &params, is_host);
}

static pk_status begin_import(pk_array **array, const void *tensor) {
    PK_TRY(pk_array_clear_handle(array));
    return tensor ? PK_OK : pk_fail(PK_ERROR_ARGUMENT, "the tensor is NULL");
}

static void delete_versioned(void *data) {
    pk_dl_versioned *managed = data;
    if (managed->deleter)
        managed->deleter(managed);
}

static void delete_legacy(void *data) {
    pk_dl_legacy *managed = data;
    if (managed->deleter)
        managed->deleter(managed);
}

static pk_status import_versioned(pk_array **array, pk_queue *queue, pk_dl_versioned *managed) {
    PK_TRY(begin_import(array, managed));
    if (managed->major != PK_DL_MAJOR)
        return pk_fail(PK_ERROR_UNSUPPORTED, "the tensor is of DLPack %u.%u, but this library knows version %d",
                       managed->major, managed->minor, PK_DL_MAJOR);
    return import(array, queue, &managed->tensor,
                  (pk_wrap_params){.is_read_only = (managed->flags & PK_DL_READ_ONLY) != 0,
                                   .release = delete_versioned,
                                   .release_data = managed});
}

pk_status pk_array_from_dlpack(pk_array **array, pk_queue *queue, struct DLManagedTensorVersioned *tensor) {
    return pk_report(__func__, import_versioned(array, queue, (pk_dl_versioned *)tensor));
}

pk_status pk_array_from_dlpack_legacy(pk_array **array, pk_queue *queue, struct DLManagedTensor *tensor) {
    PK_TRY(pk_report(__func__, begin_import(array, tensor)));
    return pk_report(__func__, import(array, queue, &((pk_dl_legacy *)tensor)->tensor,
                                      (pk_wrap_params){.release = delete_legacy, .release_data = tensor}));
}

/* Both forms of one export. The consumer gets one of them. */
typedef struct export {
    pk_dl_versioned versioned;
    pk_dl_legacy legacy;
    pk_buffer *buffer;
    pk_shape shape;
    pk_array_memory_info place;
}
export;

static void end_export(export *made) {
    pk_buffer_release(made->buffer);
    free(made);
}

static void end_versioned(pk_dl_versioned *self) {
    end_export(self->context);
}

static void end_legacy(pk_dl_legacy *self) {
    end_export(self->context);
}

static pk_status make_export(export **made, const void *tensor, pk_queue *queue, const pk_array *array,
                             bool is_legacy) {
    if (!tensor)
        return pk_fail(PK_ERROR_ARGUMENT, "the place for the tensor is NULL");
    pk_array_memory_info place;
    PK_TRY(pk_export_memory(queue, array, &place));
    PK_TRY(pk_array_check(queue, "the array", array));
    if (is_legacy && place.is_read_only)
        return pk_fail(PK_ERROR_ARGUMENT, "the array is read-only, which only a versioned tensor can say");
    export *e = *made = malloc(sizeof *e);
    if (!e)
        return pk_out_of_memory();
    *e = (export){.buffer = array->buffer, .shape = pk_shape_of(&array->layout), .place = place};
    pk_buffer_retain(e->buffer);
    const pk_dl_tensor described = {.data = place.memory,
                                    .device_type = place.is_host ? PK_DL_CPU : queue->device->backend->dlpack_device,
                                    .device_id = place.is_host ? 0 : queue->device->ordinal,
                                    .rank = e->shape.rank,
                                    .code = code_of(array->layout.type),
                                    .bits = (uint8_t)(8 * pk_dtype_size(array->layout.type)),
                                    .lanes = 1,
                                    .shape = e->shape.sizes,
                                    .strides = e->place.strides,
                                    .byte_offset = (uint64_t)place.offset};
    e->legacy = (pk_dl_legacy){described, e, end_legacy};
    e->versioned = (pk_dl_versioned){
        PK_DL_MAJOR, PK_DL_MINOR, e, end_versioned, place.is_read_only ? PK_DL_READ_ONLY : 0, described};
    return PK_OK;
}

pk_status pk_array_to_dlpack(struct DLManagedTensorVersioned **tensor, pk_queue *queue, const pk_array *array) {
    export *made = NULL;
    const pk_status status = make_export(&made, tensor, queue, array, false);
    if (tensor)
        *tensor = made ? (struct DLManagedTensorVersioned *)&made->versioned : NULL;
    return pk_report(__func__, status);
}

pk_status pk_array_to_dlpack_legacy(struct DLManagedTensor **tensor, pk_queue *queue, const pk_array *array) {
    export *made = NULL;
    const pk_status status = make_export(&made, tensor, queue, array, true);
    if (tensor)
        *tensor = made ? (struct DLManagedTensor *)&made->legacy : NULL;
    return pk_report(__func__, status);
}
