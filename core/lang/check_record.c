/* Structs, their arrays, and vectors: their types, their parts, and filling them from braces. */
#include <inttypes.h>
#include <string.h>

#include "core/base/integer.h"
#include "core/lang/checker.h"

static ir_type add_record(pk_checker *c, ir_record filled) {
    ir_record *record = PK_NEW(c->arena, ir_record);
    *record = filled;
    record->id = c->next_id++;
    *c->last_record = record;
    c->last_record = &record->next;
    return (ir_type){.record = record};
}

static void check_size(pk_checker *c, int64_t bytes) {
    if (bytes > PK_MAX_STRUCT_BYTES)
        pk_fail_at(c->arena, PK_ERROR_LIMIT, c->place, "the limit for a struct is %d bytes", PK_MAX_STRUCT_BYTES);
}

/* There is one record for each kind of lanes, so that equal types are the same. */
static ir_type with_lanes(pk_checker *c, ir_record wanted) {
    const size_t extent_bytes = sizeof wanted.extents[0] * (size_t)wanted.rank;
    for (const ir_record *r = c->program->records; r; r = r->next)
        if (r->rank == wanted.rank && r->is_vector == wanted.is_vector && ir_same_type(r->lane, wanted.lane) &&
            memcmp(r->extents, wanted.extents, extent_bytes) == 0)
            return (ir_type){.record = r};
    wanted.extents = memcpy(pk_arena_allocate(c->arena, extent_bytes), wanted.extents, extent_bytes);
    wanted.bytes = wanted.lane_count * pk_ir_type_bytes(wanted.lane);
    wanted.alignment = pk_ir_type_alignment(wanted.lane);
    check_size(c, wanted.bytes);
    return add_record(c, wanted);
}

ir_type pk_vector_of(pk_checker *c, ir_type lane, int64_t count) {
    if (!lane.dtype)
        pk_type_error(c, "a vector holds numbers, not %s", pk_ir_type_name(lane));
    if (count < 1 || count > PK_MAX_CHUNK)
        pk_type_error(c, "a vector has 1 to %d lanes, not %" PRId64, PK_MAX_CHUNK, count);
    const char *name = pk_arena_print(c->arena, "%sx%d", pk_ir_type_name(lane), (int)count);
    return with_lanes(
        c,
        (ir_record){.name = name, .lane = lane, .rank = 1, .extents = &count, .lane_count = count, .is_vector = true});
}

static ir_type array_of(pk_checker *c, ir_type lane, int rank, const int64_t *extents, int64_t length) {
    const char *name = pk_arena_print(c->arena, "an array of %s", pk_ir_type_name(lane));
    return with_lanes(c,
                      (ir_record){.name = name, .lane = lane, .rank = rank, .extents = extents, .lane_count = length});
}

ir_type pk_opaque_struct(pk_checker *c, int64_t bytes) {
    const char *name = pk_arena_print(c->arena, "a struct of %d bytes", (int)bytes);
    for (const ir_record *r = c->program->records; r; r = r->next)
        if (strcmp(r->name, name) == 0)
            return (ir_type){.record = r};
    const ir_type unit = ir_plain(bytes % 4 ? PK_U8 : PK_U32);
    const int64_t length = bytes / pk_ir_type_bytes(unit);
    ir_member *contents = PK_NEW(c->arena, ir_member);
    *contents = (ir_member){"", array_of(c, unit, 1, &length, length), 0};
    return add_record(
        c,
        (ir_record){
            .name = name, .member_count = 1, .members = contents, .bytes = bytes, .alignment = pk_ir_type_bytes(unit)});
}

ir_type pk_struct_of(pk_checker *c, const pk_declaration *declaration) {
    ir_record record = {.name = declaration->name, .alignment = 1};
    record.members = PK_NEW_ARRAY(c->arena, ir_member, pk_declaration_count(declaration->members));
    for (const pk_declaration *member = declaration->members; member; member = member->next) {
        ir_type type = pk_check_type(c, member->type);
        if (member->rank) {
            int64_t length;
            const int64_t *extents = pk_check_extents(c, member, &length);
            type = array_of(c, type, member->rank, extents, length);
        }
        const int64_t offset = pk_round_up(record.bytes, pk_ir_type_alignment(type));
        record.members[record.member_count++] = (ir_member){member->name, type, offset};
        record.bytes = offset + pk_ir_type_bytes(type);
        record.alignment = pk_max(record.alignment, pk_ir_type_alignment(type));
        c->place = member->place;
        check_size(c, record.bytes);
    }
    record.bytes = pk_round_up(record.bytes, record.alignment);
    return add_record(c, record);
}

static void mark_numbers(char *letters, ir_type type) {
    const ir_record *record = type.record;
    for (int64_t i = 0; record && i < pk_part_count(record); i++)
        mark_numbers(letters + (record->rank ? i * pk_ir_type_bytes(record->lane) : record->members[i].offset),
                     record->rank ? record->lane : record->members[i].type);
    const pk_dtype part = pk_real_type(type.dtype);
    for (int64_t at = 0; !record && at < pk_ir_type_bytes(type); at += pk_element_bytes(part))
        letters[at] = (char)(PK_MEMBER_LETTERS + part);
}

static void list_members(pk_checker *c, const char *prefix, ir_type type, int64_t offset) {
    while (type.record && type.record->rank)
        type = type.record->lane;
    for (int i = 0; type.record && i < type.record->member_count; i++) {
        const ir_member *member = &type.record->members[i];
        pk_text_print(c->program->structs, ";%s%s=%" PRId64, prefix, member->name, offset + member->offset);
        list_members(c, pk_arena_print(c->arena, "%s%s.", prefix, member->name), member->type, offset + member->offset);
    }
}

void pk_describe_layout(pk_checker *c, const char *argument, ir_type type) {
    const size_t bytes = (size_t)type.record->bytes;
    if (type.record->member_count == 1 && !type.record->members[0].name[0]) /* of pk_opaque_struct */
        return;
    char *letters = memset(pk_arena_allocate(c->arena, bytes + 1), PK_NO_MEMBER, bytes);
    mark_numbers(letters, type);
    pk_text_print(c->program->structs, "%s%c%s", argument, 0, letters);
    list_members(c, "", type, 0);
    pk_text_add(c->program->structs, "", 1);
}

int64_t pk_part_count(const ir_record *record) {
    return record->rank ? record->lane_count : record->member_count;
}

ir_value pk_part(pk_checker *c, ir_value whole, int64_t part) {
    const ir_record *record = whole->type.record;
    if (!record->rank)
        return pk_ir_member_of(c, whole, pk_arena_print(c->arena, "m%d", (int)part), record->members[part].type);
    ir_value operands[1 + PK_MAX_RANK] = {whole};
    for (int axis = record->rank - 1; axis >= 0; part /= record->extents[axis--])
        operands[1 + axis] = pk_ir_integer(c, pk_index_type(c), part % record->extents[axis]);
    return pk_ir_make(c, IR_LANE, record->lane, 1 + record->rank, operands);
}

int pk_find_member(pk_checker *c, ir_type type, const char *name) {
    static const char lanes[] = "xyzw";
    const char *lane = ir_is_vector(type) && !name[1] ? strchr(lanes, name[0]) : NULL;
    if (lane && lane - lanes < type.record->lane_count)
        return (int)(lane - lanes);
    pk_speller speller = {.word = name};
    for (int i = 0; type.record && i < type.record->member_count; i++) {
        if (strcmp(type.record->members[i].name, name) == 0)
            return i;
        pk_speller_offer(&speller, type.record->members[i].name);
    }
    pk_type_error(c, "%s has no member '%s'%s", pk_ir_type_name(type), name,
                  pk_is_complex(type.dtype) ? "; use real() and imag()"
                  : ir_is_vector(type)      ? "; take one lane at a time, as in v.x or v[0]"
                                            : pk_speller_suggest(&speller).text);
}

bool pk_is_written_zero(const pk_node *initial) {
    if (initial->kind == NODE_BRACES && pk_node_count(initial->list) == 1)
        return pk_is_written_zero(initial->list);
    return initial->kind == NODE_NUMBER && initial->number->integer == 0 && initial->number->real == 0;
}

static void initialise_lanes(pk_checker *c, ir_value target, const pk_node *initial, int axis, int64_t first) {
    const ir_record *record = target->type.record;
    if (axis == record->rank) {
        pk_initialise(c, pk_part(c, target, first), initial);
        return;
    }
    const int count = pk_node_count(initial->list);
    c->place = initial->place;
    if (pk_is_written_zero(initial))
        return;
    if (record->is_vector && count != 0 && count != record->lane_count)
        pk_type_error(c, "%s has %d lanes, but is given %d; one value in parentheses fills them all", record->name,
                      (int)record->lane_count, count);
    if (initial->kind != NODE_BRACES || count > record->extents[axis])
        pk_type_error(c, "expected at most %" PRId64 " values in braces", record->extents[axis]);
    first *= record->extents[axis];
    for (const pk_node *item = initial->list; item; item = item->next)
        initialise_lanes(c, target, item, axis + 1, first++);
}

static void initialise_members(pk_checker *c, ir_value target, const pk_node *braces) {
    bool *is_given = PK_NEW_ARRAY(c->arena, bool, target->type.record->member_count);
    int member = 0;
    for (const pk_node *item = braces->list; item; item = item->next, member++) {
        const bool is_designated = item->kind == NODE_DESIGNATED;
        c->place = item->place;
        if (is_designated)
            member = pk_find_member(c, target->type, item->text);
        if (member == target->type.record->member_count)
            pk_error_at(c->arena, braces->place, "these braces do not match %s", pk_ir_type_name(target->type));
        if (is_given[member])
            pk_type_error(c, "'%s' is given twice", target->type.record->members[member].name);
        is_given[member] = true;
        pk_initialise(c, pk_part(c, target, member), is_designated ? item->a : item);
    }
}

void pk_initialise(pk_checker *c, ir_value target, const pk_node *initial) {
    const ir_type type = target->type;
    if (pk_is_written_zero(initial))
        return;
    if (initial->kind != NODE_BRACES) {
        ir_value value = pk_check_expression(c, initial);
        c->place = initial->place;
        pk_store(c, target, value);
    } else if (type.record && type.record->rank) {
        initialise_lanes(c, target, initial, 0, 0);
    } else if (type.record) {
        initialise_members(c, target, initial);
    } else if (pk_is_complex(type.dtype) && pk_node_count(initial->list) == 2) {
        pk_initialise(c, pk_complex_part(c, target, false), initial->list);
        pk_initialise(c, pk_complex_part(c, target, true), initial->list->next);
    } else if (initial->list) {
        pk_error_at(c->arena, initial->place, "these values do not match %s", pk_ir_type_name(type));
    }
}

ir_value pk_check_as(pk_checker *c, const pk_node *initial, ir_type type) {
    if (initial->kind == NODE_BRACES) {
        ir_value made = pk_ir_declare(c, "made", type, NULL);
        pk_initialise(c, made, initial);
        return made;
    }
    ir_value value = pk_check_expression(c, initial);
    c->place = initial->place;
    return pk_convert(c, value, type);
}
