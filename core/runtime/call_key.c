#include "core/runtime/call_key.h"

#include <string.h>

#include "core/base/dtype.h"
#include "core/base/value.h"

/* The log, the profiler and checked mode all have things to do in each call. A script decides for itself. */
static bool is_plain(const pk_queue *queue) {
    return !queue->script && !queue->is_checked && !queue->profile && !queue->recording && !pk_is_logging(&queue->log);
}

void pk_key_begin(pk_call_key *key, pk_queue *queue, const char *operation) {
    key->queue = queue;
    key->is_exact = is_plain(queue);
    key->count = key->length = 0;
    pk_key_add_word(key, (uintptr_t)operation);
}

void pk_key_add_text(pk_call_key *key, const char *text) {
    if (!key->is_exact)
        return;
    const size_t bytes = text ? strnlen(text, sizeof key->words) + 1 : 0,
                 words = (bytes + sizeof *key->words - 1) / sizeof *key->words;
    pk_key_add_word(key, bytes);
    key->is_exact &= words <= (size_t)(PK_KEY_WORDS - key->length);
    if (!key->is_exact || !text)
        return;
    uint64_t *start = &key->words[key->length];
    start[words - 1] = 0;
    memcpy(start, text, bytes);
    key->length += (int)words;
}

static void add_layout(pk_call_key *key, const pk_array *array, int64_t *shift) {
    const pk_layout *layout = &array->layout;
    /* Only an offset of 0 becomes 0, since a kernel may be compiled for that. */
    const int64_t offset =
        layout->offset < PK_OFFSET_PERIOD ? layout->offset : PK_OFFSET_PERIOD + layout->offset % PK_OFFSET_PERIOD;
    *shift = offset == layout->offset ? 0 : (layout->offset - offset) * pk_element_bytes(layout->type);
    pk_key_add_word(key, PK_VALUE_ARRAY | layout->is_flipped << 8 | layout->is_read_only << 9 |
                             array->buffer->is_tangled << 10 | (uint64_t)layout->rank << 16 |
                             (uint64_t)layout->type << 32);
    pk_key_add_word(key, (uint64_t)offset);
    for (const pk_axis *axis = layout->axes; axis < layout->axes + layout->rank; axis++) {
        key->is_exact &= !pk_axis_has_holes(axis);
        pk_key_add_word(key, (uint64_t)axis->size);
        pk_key_add_word(key, (uint64_t)axis->stride);
        pk_key_add_word(key, (axis->list ? pk_list_of(axis)->number << 1 : 0) | axis->is_picked);
    }
}

/* Where buffers meet, whole offsets decide which elements do. */
static void add_aliases(pk_call_key *key, const pk_array *array) {
    for (int i = 0; i < key->count; i++) {
        const pk_array *other = key->values[i].array;
        int64_t distance;
        if (key->values[i].kind != PK_VALUE_ARRAY ||
            (other->buffer != array->buffer && !pk_buffers_meet(other->buffer, array->buffer, &distance)))
            continue;
        pk_key_add_word(key, (uint64_t)i << 1 | (other->buffer == array->buffer));
        pk_key_add_word(key, (uintptr_t)array->buffer->memory - (uintptr_t)other->buffer->memory);
        pk_key_add_word(key, (uint64_t)other->layout.offset);
        pk_key_add_word(key, (uint64_t)array->layout.offset);
    }
    pk_key_add_word(key, UINT64_MAX);
}

void pk_key_add_array(pk_call_key *key, const pk_array *array) {
    key->is_exact = key->is_exact && key->count < PK_MAX_ARGUMENTS && array && !array->buffer->is_host &&
                    pk_buffer_device(array->buffer) == key->queue->device;
    if (!key->is_exact)
        return;
    add_layout(key, array, &key->shifts[key->count]);
    /* Whether the caller's memory starts or ends within a wide load. */
    pk_key_add_word(key, (uint64_t)(array->buffer->first % 16 * 16 + array->buffer->capacity % 16));
    add_aliases(key, array);
    key->values[key->count++] = (pk_value){.kind = PK_VALUE_ARRAY, .array = array};
}

void pk_key_add_value(pk_call_key *key, pk_value *value) {
    if (value->kind == PK_VALUE_ARRAY) {
        pk_key_add_array(key, value->array);
        return;
    }
    if (value->kind == PK_VALUE_UNSET || value->kind == PK_VALUE_TYPE) {
        pk_key_add_word(key, value->kind | (value->kind ? (uint64_t)value->type << 32 : 0));
        return;
    }
    const bool is_struct = value->kind == PK_VALUE_STRUCT && value->integer;
    key->is_exact = key->is_exact && key->count < PK_MAX_ARGUMENTS && (is_struct || pk_is_number(*value));
    if (!key->is_exact)
        return;
    pk_key_add_word(key, value->kind | (uint64_t)(is_struct ? value->type : pk_number_class(*value)) << 32);
    key->values[key->count] = *value;
    value->array = (const pk_array *)&key->values[key->count++]; /* the mark, in a field that is otherwise unused */
}

const pk_arg *pk_key_add_operands(pk_call_key *key, int count, const pk_arg *given, pk_arg room[PK_MAX_OPERANDS]) {
    key->is_exact = key->is_exact && count >= 0 && count <= PK_MAX_OPERANDS && given;
    if (!key->is_exact)
        return given;
    pk_key_add_word(key, (uint64_t)count);
    for (int i = 0; i < count; i++) {
        room[i] = given[i];
        pk_key_add_text(key, room[i].name);
        pk_key_add_value(key, &room[i].value);
    }
    return room;
}

int pk_key_find_value(const pk_call_key *key, pk_value value) {
    for (int i = 0; i < key->count; i++)
        if ((const void *)value.array == &key->values[i])
            return i;
    return -1;
}
