#include "core/runtime/ceiling.h"

#include <math.h>

#include "core/base/integer.h"
#include "core/runtime/launch.h"

enum {
    /* For each of the two arrays: well beyond the caches, but a small part of the device. */
    GPU_BYTES = 512 << 20,
    CPU_BYTES = 128 << 20,
    DEVICE_SHARE = 16,
    BATCHES = 3,
    RUNS = 4
};

static pk_status time_pass(pk_queue *queue, const pk_array *to, const pk_array *from, bool fills, double *seconds) {
    pk_arguments arguments = {0};
    pk_pass_array(&arguments, "to", to, true);
    pk_pass_array(&arguments, "from", from, false);
    pk_pass_constant(&arguments, "FILLS", fills);
    const pk_recipe recipe = {.sources = {&pk_source_ceiling}};
    const pk_call call = {.kernel = "ceiling",
                          .recipe = &recipe,
                          .arguments = &arguments,
                          .chunk = 4,
                          .rank = 1,
                          .range = {pk_layout_count(&to->layout) / 4}};
    return pk_call_time(queue, &call, fills ? 1 : RUNS, seconds);
}

static pk_status measure(pk_queue *queue, double *rate) {
    const pk_traits *traits = pk_queue_traits(queue);
    const int64_t bytes =
        pk_min(traits->is_cpu ? CPU_BYTES : GPU_BYTES, pk_power_of_two_below(traits->memory / DEVICE_SHARE));
    pk_array a, b;
    PK_TRY(pk_array_scratch(&a, queue, PK_U32, &(pk_shape){1, {bytes / 4}}));
    PK_TRY(pk_array_scratch(&b, queue, PK_U32, &(pk_shape){1, {bytes / 4}}));
    double seconds;
    PK_TRY(time_pass(queue, &a, &b, true, &seconds));
    for (int batch = 0; batch < BATCHES; batch++) {
        PK_TRY(time_pass(queue, &b, &a, false, &seconds));
        *rate = fmax(*rate, seconds > 0 ? 2.0 * RUNS * (double)bytes / seconds : 0);
    }
    return PK_OK;
}

double pk_device_ceiling(pk_device *device) {
    pthread_mutex_lock(&device->lock);
    double rate = device->ceiling;
    pthread_mutex_unlock(&device->lock);
    pk_queue *queue;
    if (rate > 0 || pk_queue_open(&queue, device) != PK_OK)
        return rate;
    if (pk_queue_finish(queue, "measuring the ceiling", measure(queue, &rate)) != PK_OK)
        pk_log(NULL, "%s", pk_last_error());
    pk_queue_release(queue);
    pthread_mutex_lock(&device->lock);
    device->ceiling = rate;
    pthread_mutex_unlock(&device->lock);
    return rate;
}
