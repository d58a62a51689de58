#include "backends/common/driver.h"

_Static_assert(sizeof(pk_gpu_address) == 8, "a device address has 64 bits");

typedef struct gpu_kernel {
    pk_gpu_module module;
    pk_gpu_function function;
} gpu_kernel;

pk_gpu_visit pk_gpu_enter_to_queue(const pk_gpu_context *context) {
    pk_gpu_visit v = {.context = context, .gpu = &context->driver->calls};
    v.result = context->driver->enter(context, &v.previous);
    v.entered = v.result == 0;
    return v;
}

pk_gpu_visit pk_gpu_enter(const pk_gpu_context *context) {
    pk_gpu_visit v = pk_gpu_enter_to_queue(context);
    v.mode = PK_GPU_CAPTURE_RELAXED;
    v.is_relaxed = v.entered && v.gpu->swap_capture_mode(&v.mode) == 0;
    return v;
}

void pk_gpu_leave_quietly(pk_gpu_visit *v) {
    if (v->is_relaxed)
        v->gpu->swap_capture_mode(&v->mode);
    if (v->entered)
        v->context->driver->leave(v->context, v->previous);
}

pk_status pk_gpu_leave(pk_gpu_visit *v, const char *what) {
    pk_gpu_leave_quietly(v);
    return pk_gpu_check(v->context->driver, v->result, what);
}

pk_status pk_gpu_check(const pk_gpu_driver *driver, pk_gpu_result result, const char *what) {
    if (result == 0)
        return PK_OK;
    const bool lost = result == PK_GPU_ILLEGAL_ADDRESS || result == PK_GPU_TIMEOUT || result == PK_GPU_BAD_MEMORY ||
                      (result >= PK_GPU_FIRST_HARDWARE_FAULT && result <= PK_GPU_LAUNCH_FAILED);
    const bool in_capture = result >= PK_GPU_FIRST_CAPTURE_ERROR && result <= PK_GPU_LAST_CAPTURE_ERROR;
    const pk_status status = lost                             ? PK_ERROR_DEVICE_LOST
                             : in_capture                     ? PK_ERROR_CAPTURE
                             : result == PK_GPU_OUT_OF_MEMORY ? PK_ERROR_DEVICE_MEMORY
                                                              : PK_ERROR_BACKEND;
    return pk_fail(status, "%s could not %s: %s (%d)", driver->name, what, driver->error_name(result), result);
}

pk_status pk_gpu_count_devices(const pk_gpu_driver *driver, int *count) {
    pk_gpu_result result = driver->calls.init(0);
    if (result == 0)
        result = driver->calls.device_count(count);
    if (result == 0 && *count == 0)
        result = PK_GPU_NO_DEVICE;
    return pk_gpu_check(driver, result, "find a device");
}

pk_status pk_gpu_describe(const pk_gpu_driver *driver, int ordinal, pk_traits *traits) {
    const pk_gpu_calls *gpu = &driver->calls;
    *traits = pk_typical_traits();
    int local_memory = 0;
    size_t memory = 0;
    const struct {
        int attribute, *value;
    } queries[] = {
        {driver->attributes.compute_units, &traits->compute_units},
        {driver->attributes.subgroup_size, &traits->subgroup_size},
        {driver->attributes.max_group_size, &traits->max_group_size},
        {driver->attributes.resident_items, &traits->resident_items},
        {driver->attributes.local_memory, &local_memory},
    };
    pk_gpu_result result = gpu->device_name(traits->name, sizeof traits->name - 1, ordinal);
    if (result == 0)
        result = gpu->device_memory(&memory, ordinal);
    for (size_t i = 0; i < PK_LENGTH(queries) && result == 0; i++)
        result = gpu->device_attribute(queries[i].value, queries[i].attribute, ordinal);
    traits->local_memory = local_memory;
    traits->memory = traits->largest_allocation = (int64_t)memory;
    return pk_gpu_check(driver, result, "describe a device");
}

pk_status pk_gpu_open(const pk_gpu_driver *driver, const pk_backend *backend, int ordinal, void *native,
                      void **context) {
    pk_description description;
    PK_TRY(backend->describe(ordinal, &description));
    pk_gpu_context *made = malloc(sizeof *made);
    if (!made)
        return pk_out_of_memory();
    *made = (pk_gpu_context){driver, ordinal, native, description.traits, NULL};
    *context = made;
    return PK_OK;
}

pk_status pk_gpu_stream_create(void *context, void **stream) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = v.gpu->stream_create(stream, PK_GPU_NON_BLOCKING);
    return pk_gpu_leave(&v, "create a stream");
}

void pk_gpu_stream_destroy(void *context, void *stream) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.gpu->stream_destroy(stream);
    pk_gpu_leave_quietly(&v);
}

pk_status pk_gpu_stream_wait(void *context, void *stream) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = v.gpu->stream_wait(stream);
    return pk_gpu_leave(&v, "finish the queued work");
}

pk_status pk_gpu_stream_follow(void *context, void *stream, void *event) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = v.gpu->stream_follow(stream, event, 0);
    return pk_gpu_leave(&v, "order a stream after an event");
}

pk_status pk_gpu_event_record(void *context, void *stream, bool is_timed, void **event) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = v.gpu->event_create(event, is_timed ? 0 : PK_GPU_UNTIMED);
    if (!v.result) {
        v.result = v.gpu->event_record(*event, stream);
        if (v.result)
            v.gpu->event_destroy(*event);
    }
    return pk_gpu_leave(&v, "record an event");
}

void pk_gpu_event_destroy(void *context, void *event) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.gpu->event_destroy(event);
    pk_gpu_leave_quietly(&v);
}

pk_status pk_gpu_event_wait(void *context, void *event) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = v.gpu->event_wait(event);
    return pk_gpu_leave(&v, "wait for an event");
}

pk_status pk_gpu_event_is_done(void *context, void *event, bool *done) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = v.gpu->event_query(event);
    *done = v.result == 0;
    if (v.result == PK_GPU_NOT_READY)
        v.result = 0;
    return pk_gpu_leave(&v, "query an event");
}

pk_status pk_gpu_event_elapsed(void *context, void *start, void *end, double *seconds) {
    float milliseconds = 0;
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = v.gpu->event_elapsed(&milliseconds, start, end);
    *seconds = milliseconds * 1e-3;
    return pk_gpu_leave(&v, "time two events");
}

pk_status pk_gpu_allocate(void *context, size_t bytes, void **memory) {
    pk_gpu_address address = NULL;
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = v.gpu->allocate(&address, bytes);
    *memory = address;
    return pk_gpu_leave(&v, "allocate");
}

void pk_gpu_free(void *context, void *memory) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.gpu->free(memory);
    pk_gpu_leave_quietly(&v);
}

/* Only the two ends are looked at, since one array may span several of the vendor's mappings. */
pk_status pk_gpu_adopt(void *context, pk_foreign_memory *foreign) {
    char *const ends[] = {(char *)foreign->memory + foreign->low, (char *)foreign->memory + foreign->high - 1};
    int known = 0;
    pk_gpu_visit v = pk_gpu_enter(context);
    for (pk_gpu_address seen = NULL; !v.result && known < 2; known++)
        if (v.gpu->pointer_attribute(&seen, PK_GPU_DEVICE_POINTER, ends[known]) != 0 || seen != ends[known])
            break;
    PK_TRY(pk_gpu_leave(&v, "look at an address"));
    if (known < 2)
        return pk_fail(PK_ERROR_ARGUMENT,
                       "the array's %s byte, at %p, is not in memory of %s; pk_array_wrap_host takes host memory",
                       known ? "last" : "first", (void *)ends[known], v.context->traits.name);
    return PK_OK;
}

pk_status pk_gpu_pin(void *context, size_t bytes, void **handle, void **data) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = v.gpu->pin(data, bytes, 0);
    *handle = *data;
    const pk_status status = pk_gpu_leave(&v, "allocate pinned memory");
    return status == PK_ERROR_DEVICE_MEMORY ? PK_ERROR_HOST_MEMORY : status;
}

void pk_gpu_unpin(void *context, void *handle, void *data) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.gpu->unpin(data);
    pk_gpu_leave_quietly(&v);
}

pk_status pk_gpu_write(void *context, void *stream, void *memory, size_t offset, const void *data, size_t bytes) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = v.gpu->write((char *)memory + offset, data, bytes, stream);
    return pk_gpu_leave(&v, "copy to the device");
}

pk_status pk_gpu_read(void *context, void *stream, void *memory, size_t offset, void *data, size_t bytes) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = v.gpu->read(data, (char *)memory + offset, bytes, stream);
    return pk_gpu_leave(&v, "copy from the device");
}

pk_status pk_gpu_copy(void *context, void *stream, void *to, size_t to_offset, void *from, size_t from_offset,
                      size_t bytes) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = v.gpu->copy((char *)to + to_offset, (char *)from + from_offset, bytes, stream);
    return pk_gpu_leave(&v, "copy on the device");
}

static pk_gpu_result find_limits(const pk_gpu_visit *v, pk_gpu_function function, pk_kernel_limits *limits) {
    const struct {
        int attribute, *value;
    } extras[] = {{PK_GPU_REGISTERS, &limits->registers},
                  {PK_GPU_SHARED_BYTES, &limits->local_bytes},
                  {PK_GPU_STACK_BYTES, &limits->spilled_bytes}};
    for (size_t i = 0; i < PK_LENGTH(extras); i++)
        if (v->gpu->function_attribute(extras[i].value, extras[i].attribute, function) != 0)
            *extras[i].value = -1;
    return v->gpu->function_attribute(&limits->max_group_size, PK_GPU_MAX_THREADS, function);
}

static pk_status load(void *context, const void *binary, gpu_kernel *kernel, pk_kernel_limits *limits) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = v.gpu->module_load(&kernel->module, binary);
    if (!v.result) {
        v.result = v.gpu->module_function(&kernel->function, kernel->module, PK_ENTRY_POINT);
        if (!v.result)
            v.result = find_limits(&v, kernel->function, limits);
        if (v.result)
            v.gpu->module_unload(kernel->module);
    }
    return pk_gpu_leave(&v, "load a kernel");
}

pk_status pk_gpu_load(void *context, const pk_text *binary, void **kernel, pk_kernel_limits *limits) {
    gpu_kernel *made = malloc(sizeof *made);
    if (!made)
        return pk_out_of_memory();
    const pk_status status = load(context, binary->data, made, limits);
    if (status == PK_OK)
        *kernel = made;
    else
        free(made);
    return status;
}

pk_status pk_gpu_build(void *context, const char *source, pk_text *binary, void **kernel, pk_kernel_limits *limits) {
    const pk_gpu_context *c = context;
    pk_text unwanted = {0}, *code = binary ? binary : &unwanted;
    pk_status status = c->driver->compile(c->traits.architecture, source, code);
    if (status == PK_OK)
        status = pk_gpu_load(context, code, kernel, limits);
    pk_text_free(&unwanted);
    return status;
}

void pk_gpu_unload(void *context, void *kernel) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result) {
        v.gpu->device_wait();
        v.gpu->module_unload(((gpu_kernel *)kernel)->module);
    }
    pk_gpu_leave_quietly(&v);
    free(kernel);
}

pk_status pk_gpu_resident_groups(void *context, void *kernel, int group_size, int *groups) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = v.gpu->resident_groups(groups, ((gpu_kernel *)kernel)->function, group_size, 0);
    return pk_gpu_leave(&v, "tell a kernel's occupancy");
}

pk_status pk_gpu_launch(void *context, void *stream, void *kernel, pk_dispatch *dispatch) {
    void *arguments[PK_MAX_KERNEL_BUFFERS + 1];
    for (int i = 0; i < dispatch->buffer_count; i++)
        arguments[i] = &dispatch->buffers[i];
    arguments[dispatch->buffer_count] = dispatch->words;
    const uint32_t *groups = dispatch->groups, *size = dispatch->group_size;
    pk_gpu_visit v = pk_gpu_enter_to_queue(context);
    if (!v.result)
        v.result = v.gpu->launch(((gpu_kernel *)kernel)->function, groups[0], groups[1], groups[2], size[0], size[1],
                                 size[2], 0, stream, arguments, NULL);
    return pk_gpu_leave(&v, "launch a kernel");
}
