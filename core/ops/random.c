/* Filling an array with random numbers. */
#include <float.h>
#include <math.h>
#include <polykern/random.h>
#include <string.h>

#include "core/base/dtype.h"
#include "core/base/value.h"
#include "core/layout/arrange.h"
#include "core/ops/operands.h"
#include "core/runtime/index_set.h"
#include "core/runtime/memo.h"
#include "core/runtime/script.h"

static const char *const distributions[] = {[PK_RANDOM_BITS] = "PK_RANDOM_BITS",
                                            [PK_RANDOM_INTEGERS] = "PK_RANDOM_INTEGERS",
                                            [PK_RANDOM_UNIFORM] = "PK_RANDOM_UNIFORM",
                                            [PK_RANDOM_NORMAL] = "PK_RANDOM_NORMAL"};

typedef struct drawing {
    pk_queue *queue;
    const pk_array *out;
    pk_distribution distribution;
    pk_random_params params;
    pk_arguments arguments;
    pk_array copies[3]; /* of the 0-d arrays that the output overlaps */
} drawing;

static pk_value or_else(pk_value value, int64_t usual) {
    return value.kind == PK_VALUE_UNSET ? pk_integer(usual) : value;
}

static pk_status check_type(const drawing *d) {
    if (d->distribution < PK_RANDOM_BITS || d->distribution > PK_RANDOM_NORMAL)
        return pk_fail(PK_ERROR_ARGUMENT, "the distribution is %d, which is no pk_distribution", (int)d->distribution);
    const pk_dtype type = d->out->layout.type;
    const bool wants_integers = d->distribution <= PK_RANDOM_INTEGERS;
    if (wants_integers ? pk_is_integer(type) : pk_is_float(type))
        return PK_OK;
    return pk_fail(PK_ERROR_ARGUMENT, "out holds %s, but %s gives %s%s", pk_dtype_name(type),
                   distributions[d->distribution], wants_integers ? "integers" : "reals",
                   pk_is_complex(type) ? "; fill its real and imaginary parts from two streams" : "");
}

static pk_status check_parameter(const drawing *d, const char *name, pk_value value, bool applies) {
    if (value.kind != PK_VALUE_UNSET && !applies)
        return pk_fail(PK_ERROR_ARGUMENT, "%s takes no %s", distributions[d->distribution], name);
    if (value.kind != PK_VALUE_UNSET && (!pk_is_number(value) || value.kind == PK_VALUE_COMPLEX))
        return pk_fail(PK_ERROR_ARGUMENT, "%s must be a real or whole number on the host", name);
    if (value.kind == PK_VALUE_REAL && !isfinite(value.real))
        return pk_fail(PK_ERROR_ARGUMENT, "%s is %g, but must be finite", name, value.real);
    return PK_OK;
}

__extension__ typedef __int128 wide;

static pk_status read_whole(wide *whole, const char *name, pk_value value) {
    if (value.kind == PK_VALUE_REAL && (value.real != floor(value.real) || fabs(value.real) > 0x1p64))
        return pk_fail(PK_ERROR_ARGUMENT, "%s is %.15g, which is no integer of 64 bits", name, value.real);
    *whole = value.kind == PK_VALUE_REAL       ? (wide)value.real
             : value.kind == PK_VALUE_UNSIGNED ? (wide)(uint64_t)value.integer
                                               : (wide)value.integer;
    return PK_OK;
}

static pk_status pass_integer_range(drawing *d) {
    const pk_dtype type = d->out->layout.type;
    const pk_value low = or_else(d->params.low, 0);
    if (d->params.high.kind == PK_VALUE_UNSET)
        return pk_fail(PK_ERROR_ARGUMENT, "PK_RANDOM_INTEGERS needs high");
    wide first, end;
    PK_TRY(read_whole(&first, "low", low));
    PK_TRY(read_whole(&end, "high", d->params.high));
    PK_TRY(pk_number_check("low", low, type));
    if (end <= first)
        return pk_fail(PK_ERROR_ARGUMENT, "high must be above low, since it is not drawn itself");
    if (end - 1 > (wide)pk_integer_highest(type))
        return pk_fail(PK_ERROR_ARGUMENT, "high is %.15g, but out holds %s", (double)end, pk_dtype_name(type));
    pk_pass_number(&d->arguments, "low", low);
    pk_pass_number(&d->arguments, "span", pk_unsigned((uint64_t)(end - first)));
    return PK_OK;
}

static pk_status pass_real_range(drawing *d) {
    const pk_dtype type = d->out->layout.type;
    const pk_value low = or_else(d->params.low, 0), high = or_else(d->params.high, 1);
    const double first = pk_real_part(low), end = pk_real_part(high);
    PK_TRY(pk_number_check("low", low, type));
    PK_TRY(pk_number_check("high", high, type));
    if (end < first)
        return pk_fail(PK_ERROR_ARGUMENT, "high is %.15g, which is below the %.15g of low", end, first);
    if (type == PK_F64 ? isinf(end - first) : end - first > FLT_MAX * (type == PK_BF16 ? 0.99 : 1 - FLT_EPSILON))
        return pk_fail(PK_ERROR_ARGUMENT, "high - low does not fit %s", pk_dtype_name(type));
    pk_pass_number(&d->arguments, "low", low);
    pk_pass_number(&d->arguments, "high", high);
    return PK_OK;
}

static pk_status pass_moments(drawing *d) {
    const pk_value mean = or_else(d->params.mean, 0), deviation = or_else(d->params.deviation, 1);
    PK_TRY(pk_number_check("mean", mean, d->out->layout.type));
    PK_TRY(pk_number_check("deviation", deviation, d->out->layout.type));
    if (pk_real_part(deviation) < 0)
        return pk_fail(PK_ERROR_ARGUMENT, "deviation is %.15g, but must not be negative", pk_real_part(deviation));
    pk_pass_number(&d->arguments, "mean", mean);
    pk_pass_number(&d->arguments, "deviation", deviation);
    return PK_OK;
}

static pk_status pass_distribution(drawing *d) {
    const bool has_range = d->distribution == PK_RANDOM_INTEGERS || d->distribution == PK_RANDOM_UNIFORM;
    PK_TRY(check_parameter(d, "low", d->params.low, has_range));
    PK_TRY(check_parameter(d, "high", d->params.high, has_range));
    PK_TRY(check_parameter(d, "mean", d->params.mean, d->distribution == PK_RANDOM_NORMAL));
    PK_TRY(check_parameter(d, "deviation", d->params.deviation, d->distribution == PK_RANDOM_NORMAL));
    pk_pass_constant(&d->arguments, "DISTRIBUTION", d->distribution);
    pk_pass_type(&d->arguments, "Real", pk_promoted_type(d->out->layout.type));
    switch (d->distribution) {
    case PK_RANDOM_INTEGERS: return pass_integer_range(d);
    case PK_RANDOM_UNIFORM: return pass_real_range(d);
    case PK_RANDOM_NORMAL: return pass_moments(d);
    default: return PK_OK;
    }
}

static pk_status pass_counters(drawing *d, pk_value seed) {
    static const char *const names[] = {"seed", "stream", "offset"}, *const types[] = {"Seed", "Stream", "Offset"};
    pk_value values[] = {seed, or_else(d->params.stream, 0), or_else(d->params.offset, 0)};
    for (int i = 0; i < 3; i++) {
        if (values[i].kind == PK_VALUE_ARRAY)
            PK_TRY(pk_check_integers(d->queue, names[i], values[i].array, 0));
        PK_TRY(pk_scalar_read(&values[i], d->queue, names[i], PK_U64, d->out, &d->copies[i]));
        pk_pass_type(&d->arguments, types[i], values[i].kind == PK_VALUE_ARRAY ? values[i].array->layout.type : PK_U64);
        pk_pass_number(&d->arguments, names[i], values[i]);
    }
    return PK_OK;
}

static pk_status launch(drawing *d) {
    const pk_shape shape = pk_shape_of(&d->out->layout);
    const pk_axis_set all = ~(pk_axis_set)0;
    pk_array whole = *d->out, counter, out = {.buffer = whole.buffer}, positions = {.buffer = NULL};
    pk_counter(&counter, &shape, all);
    whole.layout.is_loose = counter.layout.is_loose = pk_is_general(d->queue);
    pk_arrangement order;
    pk_arrange(&order, (const pk_layout *const[]){&whole.layout}, 1);
    bool is_in_order = !whole.layout.is_loose;
    for (int k = 1; k < order.rank; k++)
        is_in_order &= order.order[k - 1] < order.order[k];
    if (!is_in_order) {
        PK_TRY(pk_decide_arrangement(d->queue, &order, (const pk_layout *const[]){&whole.layout}, 1));
        pk_layout_arrange(&whole.layout, &order);
        pk_layout_arrange(&counter.layout, &order);
        pk_layout_fold(&positions.layout, &counter.layout, &all, 1);
        pk_pass_array(&d->arguments, "positions", &positions, false);
    }
    pk_layout_fold(&out.layout, &whole.layout, &all, 1);
    const int per_block = d->distribution == PK_RANDOM_INTEGERS ? 1 : pk_element_bytes(out.layout.type) == 8 ? 2 : 4;
    const int64_t count = pk_shape_count(&shape);
    pk_pass_array(&d->arguments, "out", &out, true);
    pk_pass_constant(&d->arguments, "N", per_block);
    const pk_recipe recipe = {.sources = {&pk_source_random}};
    const pk_call call = {.operation = "random",
                          .kernel = is_in_order ? "random_in_blocks" : "random_one_by_one",
                          .recipe = &recipe,
                          .arguments = &d->arguments,
                          .chunk = per_block,
                          .rank = 1,
                          .range = {is_in_order ? count / per_block + 2 : count}};
    return pk_call_run(d->queue, &call);
}

static pk_status draw(drawing *d, pk_value seed) {
    PK_TRY(pk_array_check(d->queue, "out", d->out));
    PK_TRY(pk_array_check_output("out", d->out));
    PK_TRY(check_type(d));
    d->arguments.count = 0;
    PK_TRY(pass_distribution(d));
    PK_TRY(pass_counters(d, seed));
    return pk_layout_count(&d->out->layout) > 0 ? launch(d) : PK_OK;
}

/* The checks look at all of such a number, and not only at its class. */
static void add_exactly(pk_call_key *key, pk_value value) {
    uint64_t real;
    memcpy(&real, &value.real, sizeof real);
    pk_key_add_word(key, value.kind);
    pk_key_add_word(key, value.kind == PK_VALUE_REAL ? real : (uint64_t)value.integer);
}

static pk_status fill(pk_queue *queue, const pk_array *out, pk_distribution distribution, pk_value seed,
                      const pk_random_params *theirs) {
    PK_TRY(pk_queue_ready(queue));
    drawing d; /* too large to be zeroed in every call */
    d.queue = queue;
    d.out = out;
    d.distribution = distribution;
    PK_TRY(pk_params_read(&d.params, sizeof d.params, theirs));
    pk_call_key key;
    pk_key_begin(&key, queue, __func__);
    pk_key_add_word(&key, distribution);
    pk_key_add_array(&key, out);
    pk_key_add_value(&key, &seed);
    pk_key_add_value(&key, &d.params.stream);
    pk_key_add_value(&key, &d.params.offset);
    add_exactly(&key, d.params.low);
    add_exactly(&key, d.params.high);
    add_exactly(&key, d.params.mean);
    add_exactly(&key, d.params.deviation);
    pk_status status;
    if (pk_memo_run(&queue->memo, &key, &status))
        return status;
    return pk_memo_keep(queue->memo, &key, draw(&d, seed));
}

pk_status pk_random(pk_queue *queue, pk_array *out, pk_distribution distribution, pk_value seed,
                    const pk_random_params *params) {
    return pk_queue_finish(queue, __func__, fill(queue, out, distribution, seed, params));
}
