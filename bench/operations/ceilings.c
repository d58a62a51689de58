/* How fast a device's memory is, at best. */
#include <math.h>

#include "bench/operations/contender.h"
#include "bench/timing.h"

/* In each quarter of the array, an item reads `count` chunks that lie `step` apart, `spacing` after its neighbour's. */
static const char source[] =
    "kernel read(f32 to[:], const f32 from[:], index count, index step, index spacing) {\n"
    "    f32x4 total = f32x4(0), chunk;\n"
    "    unroll(1) for (index k = 0; k < count; k++)\n"
    "        unroll for (i32 quarter = 0; quarter < 4; quarter++) {\n"
    "            load_wide(chunk, from, quarter * (size(from, 0) / 16) + global_id(0) * spacing + k * step);\n"
    "            total += chunk;\n"
    "        }\n"
    "    if (sum(total) == 1e30)\n"
    "        to[0] = 0;\n"
    "}\n";

typedef struct probe {
    pk_queue *queue;
    pk_program *program;
    pk_array *to, *from;
    bool is_cpu;
    int64_t items, count; /* no items stands for the vendor's copy */
} probe;

static pk_status call(void *state, int number) {
    const probe *p = state;
    if (!p->items)
        return pk_copy(p->queue, p->to, p->from);
    return pk_launch(p->queue, p->program, "read", PK_SHAPE(p->items),
                     PK_ARGS(PK_ARG("to", p->to), PK_ARG("from", p->from), PK_ARG("count", p->count),
                             PK_ARG("step", p->is_cpu ? 1 : p->items), PK_ARG("spacing", p->is_cpu ? p->count : 1)),
                     NULL);
}

static double time_calls(void *state, int first, int count) {
    return time_on_queue(((probe *)state)->queue, call, state, first, count);
}

traffic measure_ceilings(const char *selector, int64_t bytes) {
    probe p = {0};
    pk_device_info device = {.size = sizeof device};
    workload w = {.rank = 1, .sizes = {bytes / 4}};
    w.inputs[0] = w.inputs[1] = packed_operand(&w, PK_F32, "0");
    must(pk_queue_create(&p.queue, PK_PARAMS(pk_queue_params, .backend = selector)));
    must(pk_queue_device(p.queue, &device));
    must(pk_program_create(&p.program, source, NULL));
    p.is_cpu = device.is_cpu;
    p.from = input_memory(p.queue, &w, 0);
    p.to = input_memory(p.queue, &w, 1);

    traffic rates = {.written = 2.0 * (double)bytes / median_seconds(time_calls, &p)};
    for (p.count = 1; p.count <= 1024; p.count *= 4) {
        p.items = bytes / 64 / p.count;
        rates.read = fmax(rates.read, 64.0 * (double)(p.items * p.count) / median_seconds(time_calls, &p));
    }
    pk_array_release(p.to), pk_array_release(p.from);
    pk_program_release(p.program);
    pk_queue_release(p.queue);
    return rates;
}
