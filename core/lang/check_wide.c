/* load_wide, load_from and store_wide: moving neighbouring elements in as few instructions as the view allows. */
#include "core/base/integer.h"
#include "core/lang/builtin.h"

typedef struct chunk {
    const ir_array *array;
    ir_value *indices; /* of its first element */
    int length;
    bool starts_anywhere; /* and not only at a multiple of its length */
} chunk;

static int last_part(const ir_array *array) {
    return array->spec->parts[array->spec->part_count - 1];
}

static bool is_evenly_strided(const pk_checker *c, const chunk *k) {
    return k->array->space == IR_GLOBAL && k->array->spec->even_chunk % k->length == 0 &&
           !c->program->request->is_checked && !(k->starts_anywhere && last_part(k->array) & PK_PART_JOINED);
}

static ir_value chunk_element(pk_checker *c, const chunk *k, int e) {
    if (is_evenly_strided(c, k)) {
        ir_expression *element = pk_ir_make(c, IR_ELEMENT, k->array->type, k->array->rank, k->indices);
        element->array = k->array;
        element->integer = e;
        return element;
    }
    ir_value *last = &k->indices[k->array->rank - 1], first = *last;
    *last = pk_binary(c, "+", first, pk_ir_integer(c, first->type, e));
    ir_value element = pk_element(c, k->array, k->indices);
    *last = first;
    return element;
}

/* How many elements move as one. On a CPU, the vendor's vectoriser does better by itself. */
static int piece_length(const pk_checker *c, const chunk *k) {
    const ir_array *array = k->array;
    if (array->space != IR_GLOBAL || array->spec->is_counter || array->type.record || c->traits->is_cpu ||
        c->program->request->is_checked)
        return 1;
    const int64_t bytes = pk_ir_type_bytes(array->type), most = pk_min(k->length & -k->length, 16 / bytes);
    if (!k->starts_anywhere)
        return (int)pk_min(most, array->spec->aligned_chunk);
    /* That takes two loads, which reach beyond the piece. */
    const bool is_dense = is_evenly_strided(c, k) && last_part(array) == PK_PART_UNIT;
    return is_dense && array->spec->is_padded && most > 2 && most * bytes >= 8 ? (int)most : 1;
}

static void move_pieces(pk_checker *c, ir_statement_kind kind, const ir_array *stored, const chunk *k) {
    const int piece = piece_length(c, k);
    for (int e = 0; e < k->length; e += piece) {
        ir_statement *move = pk_ir_add(c, kind, chunk_element(c, k, e));
        move->variable = stored->storage;
        move->count = piece;
        move->at = e;
        move->is_shifted = k->starts_anywhere;
    }
    c->frame->function->has_effects |= kind == IR_STORE;
}

/* A private array for a chunk as it is in memory, before signs and types are converted. */
static const ir_array *staging_array(pk_checker *c, const int64_t *length, ir_type type) {
    ir_array *stored = PK_NEW(c->arena, ir_array);
    *stored = (ir_array){.name = "stored", .space = IR_PRIVATE, .type = type, .rank = 1, .extents = length};
    stored->storage = pk_ir_new_variable(c, stored->name, type);
    stored->storage->length = *length;
    pk_ir_add(c, IR_DECLARE, NULL)->variable = stored->storage;
    return stored;
}

/* The item's own side of a move: a private array, or else a vector. */
typedef struct own_values {
    const ir_array *array;
    ir_value vector;
    const int64_t *length;
} own_values;

static own_values check_own(pk_checker *c, const pk_node *node, bool is_store) {
    if (node->kind == NODE_NAME && node->declaration->rank) {
        const ir_array *array = pk_check_array(c, node, !is_store)->array;
        if (array->space == IR_PRIVATE && array->rank == 1 && array->extents[0] <= PK_MAX_CHUNK)
            return (own_values){.array = array, .length = array->extents};
    } else {
        ir_value vector = is_store ? pk_check_expression(c, node) : pk_check_target(c, node);
        if (ir_is_vector(vector->type))
            return (own_values){.vector = is_store ? pk_ir_snapshot(c, vector) : vector,
                                .length = vector->type.record->extents};
    }
    pk_error_at(c->arena, node->place, "this must be a vector, or a private array with one axis of at most %d elements",
                PK_MAX_CHUNK);
}

/* load_wide(values, A, i, k) and store_wide(values, A, i, k) move A[i, k * N] to A[i, k * N + N - 1].
 * load_from(values, A, i, j) starts at A[i, j]. */
ir_value pk_check_wide(pk_checker *c, const pk_node *call) {
    const bool is_store = call->builtin->variant == PK_STORES_CHUNK;
    if (pk_node_count(call->list) < 3)
        pk_type_error(c, "%s takes a vector, an array, and an index for each of its axes", call->text);
    const own_values values = check_own(c, call->list, is_store);
    const ir_array *array = pk_check_array(c, call->list->next, is_store)->array;
    const pk_node *index = call->list->next->next;
    if (pk_node_count(index) != array->rank)
        pk_type_error(c, "this array needs an index for each of its %d axes", array->rank);

    const int length = (int)*values.length;
    ir_value *indices = PK_NEW_ARRAY(c->arena, ir_value, array->rank);
    const chunk k = {array, indices, length, call->builtin->variant == PK_LOADS_FROM};
    for (int axis = 0; index; index = index->next) {
        ir_value value = pk_check_index(c, index);
        indices[axis++] = pk_ir_snapshot(c, index->next || k.starts_anywhere
                                                ? value
                                                : pk_binary(c, "*", value, pk_ir_integer(c, value->type, length)));
    }
    c->place = call->place;
    const ir_array *stored = piece_length(c, &k) > 1 ? staging_array(c, values.length, array->type) : NULL;
    if (stored && !is_store)
        move_pieces(c, IR_LOAD, stored, &k);
    for (int e = 0; e < length; e++) {
        ir_value at = pk_ir_integer(c, pk_index_type(c), e),
                 own = values.array ? pk_element(c, values.array, &at) : pk_part(c, values.vector, e);
        ir_value other = stored ? pk_element(c, stored, &at) : chunk_element(c, &k, e);
        if (is_store)
            pk_ir_assign(c, other, pk_decode(c, array, pk_convert(c, own, array->type)));
        else
            pk_store(c, own, pk_decode(c, array, other));
    }
    if (stored && is_store)
        move_pieces(c, IR_STORE, stored, &k);
    return pk_ir_nothing(c);
}
