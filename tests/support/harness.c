#include "tests/support/harness.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/runtime/queue.h"
#include "tests/support/numbers.h"
#include "tests/support/shell.h"
#include "tests/support/subgroups.h"

pk_queue *q;
pk_device_info device;

typedef struct kept {
    void *handle;
    void (*release)(void *handle);
    struct kept *next;
    _Alignas(16) char bytes[];
} kept;

static kept *newest;
static pk_queue *usual_queue; /* while `q` is another */

void fail_test(const char *file, int line, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vprint_error(format, args);
    va_end(args);
    print_error("\n");
    _fail(file, line);
    abort();
}

static kept *keep_block(size_t bytes) {
    kept *block = calloc(1, sizeof *block + bytes);
    if (!block)
        FAIL("out of memory");
    block->next = newest;
    return newest = block;
}

void *keep_any(void *handle, void (*release)(void)) {
    kept *block = keep_block(0);
    block->release = (void (*)(void *))release;
    return block->handle = handle;
}

pk_array *keep(pk_array *array) {
    return keep_handle(array, pk_array_release);
}

void *keep_memory(size_t bytes) {
    return keep_block(bytes)->bytes;
}

int release_kept(void **state) {
    for (kept *next; newest; newest = next) {
        next = newest->next;
        if (newest->release)
            newest->release(newest->handle);
        free(newest);
    }
    if (usual_queue) {
        pk_queue_release(q);
        q = usual_queue;
        usual_queue = NULL;
    }
    return 0;
}

int open_queue(void **state) {
    const bool has_wide_subgroups = pk_environment("PK_TEST_SUBGROUPS") != NULL;
    if (has_wide_subgroups)
        choose_wide_subgroups();
    if (pk_environment("PK_TEST_EMULATE_SUBGROUPS"))
        emulate_subgroups();
    pk_device *chosen;
    if (pk_device_select(NULL, NULL, &chosen) == PK_OK && getenv("PK_TEST_AS_GPU"))
        chosen->description.traits.is_cpu = false;
    device.size = sizeof device;
    if (pk_queue_create(&q, NULL) != PK_OK || pk_queue_device(q, &device) != PK_OK) {
        print_error("%s\n", pk_last_error());
        return -1;
    }
    if (has_wide_subgroups)
        check_wide_subgroups();
    return 0;
}

/* Every array has been released by now, so any memory still in use has leaked. */
int close_queue(void **state) {
    pk_memory_info memory = {.size = sizeof memory};
    const bool is_clean = pk_queue_wait(q) == PK_OK && pk_queue_memory(q, &memory) == PK_OK && memory.used == 0;
    if (!is_clean)
        print_error("%lld bytes of device memory are still in use. %s\n", (long long)memory.used, pk_last_error());
    pk_queue_release(q);
    return is_clean ? 0 : -1;
}

void use_queue(const pk_queue_params *params) {
    pk_queue *made;
    OK(pk_queue_create(&made, params));
    if (usual_queue)
        pk_queue_release(q);
    else
        usual_queue = q;
    q = made;
}

bool is_full_run(void) {
    return pk_environment("PK_TEST_FULL") != NULL;
}

bool tools_are_required(void) {
    return pk_environment("PK_TEST_REQUIRE_TOOLS") != NULL;
}

const char *in_conda(const char *file) {
    const char *prefix = pk_environment("PK_TEST_CONDA");
    if (!prefix)
        return NULL;
    char *path = keep_memory(PATH_MAX);
    snprintf(path, PATH_MAX, "%s/%s", prefix, file);
    return access(path, F_OK) == 0 ? path : NULL;
}

void check_status(pk_status got, pk_status wanted, const char *message, const char *file, int line) {
    SKIP_IF(wanted == PK_OK && got == PK_ERROR_UNSUPPORTED && device.name && !device.has_f64 &&
                strstr(pk_last_error(), "f64"),
            pk_last_error());
    if (got != wanted)
        fail_test(file, line, "expected %s, but got %s: %s", pk_status_name(wanted), pk_status_name(got),
                  got == PK_OK ? "" : pk_last_error());
    if (message && !strstr(pk_last_error(), message))
        fail_test(file, line, "the message lacks \"%s\": %s", message, pk_last_error());
}

pk_program *program_of(const char *source) {
    pk_program *program;
    OK(pk_program_create(&program, source, NULL));
    return keep_handle(program, pk_program_release);
}

pk_status run_kernel(const char *source, int64_t count, int64_t group, int arg_count, const pk_arg *args) {
    return pk_launch(q, program_of(source), "k", PK_SHAPE(count), arg_count, args,
                     PK_PARAMS(pk_launch_params, .group = {group}));
}

void *contents_of(const pk_array *array) {
    const size_t bytes = (size_t)pk_array_count(array) * pk_dtype_size(pk_array_dtype(array));
    void *data = keep_memory(bytes);
    OK(pk_array_read(q, array, data, bytes));
    return data;
}

pk_array *array_from(pk_dtype type, int rank, const int64_t *shape, const void *data) {
    pk_array *array;
    OK(pk_array_create(&array, q, type, rank, shape, data));
    return keep(array);
}

pk_array *array_of(pk_dtype type, int rank, const int64_t *shape, const double *values) {
    int64_t count = 1;
    for (int i = 0; i < rank; i++)
        count *= shape[i];
    void *data = values ? keep_memory((size_t)count * pk_dtype_size(type)) : NULL;
    for (int64_t i = 0; values && i < count; i++)
        store_number(type, data, i, values[i]);
    return array_from(type, rank, shape, data);
}

pk_array *filled(pk_dtype type, int rank, const int64_t *shape, double value) {
    pk_array *array = array_of(type, rank, shape, NULL);
    OK(pk_fill(q, array, pk_real(value)));
    return array;
}

pk_array *view_of(const pk_array *array, int count, const pk_index *indices) {
    pk_array *view;
    OK(pk_array_view(&view, q, array, count, indices));
    return keep(view);
}

pk_array *derived(pk_status (*make)(pk_array **, pk_queue *, const pk_array *), const pk_array *array) {
    pk_array *view;
    OK(make(&view, q, array));
    return keep(view);
}

pk_array *broadcast_of(const pk_array *array, int rank, const int64_t *shape) {
    pk_array *view;
    OK(pk_array_broadcast(&view, q, array, rank, shape));
    return keep(view);
}

void check_values(const pk_array *array, int count, const double *values, const char *file, int line) {
    if (pk_array_count(array) != count)
        fail_test(file, line, "the array has %lld elements, not %d", (long long)pk_array_count(array), count);
    const pk_dtype type = pk_array_dtype(array);
    void *data = keep_memory((size_t)count * pk_dtype_size(type));
    check_status(pk_array_read(q, array, data, (size_t)count * pk_dtype_size(type)), PK_OK, NULL, file, line);
    for (int i = 0; i < count; i++) {
        const number got = load_number(type, data, i);
        if (!same_number(got, values[i]))
            fail_test(file, line, "element %d is %.17g%+gi, not %.17g", i, creal(got), cimag(got), values[i]);
    }
}

void for_each_built_in_kernel(void (*visit)(const char *name)) {
    glob_t *files = keep_memory(sizeof *files);
    assert_int_equal(glob(SOURCE_ROOT "/kernels/*.pk", 0, NULL, files), 0);
    keep_handle(files, globfree);
    for (size_t i = 0; i < files->gl_pathc; i++) {
        char name[80];
        for (const char *at = read_text(files->gl_pathv[i]); (at = strstr(at, "\nkernel ")); at++)
            if (sscanf(at, " kernel %79[a-z_0-9]", name) == 1)
                visit(name);
    }
}

size_t compiled_count(void) {
    return q->device->binaries.count;
}

pk_index_set *set_of(const pk_array *indices, const pk_array *count, int64_t base) {
    pk_index_set *set;
    OK(pk_index_set_create(&set, q, indices, PK_PARAMS(pk_index_set_params, .count = count, .base = base)));
    return keep_handle(set, pk_index_set_release);
}

pk_array *picked(const pk_array *x, const pk_index_set *set) {
    return view_of(x, PK_INDEX(PK_SET(set)));
}
