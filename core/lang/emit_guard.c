/* The tests before an access, for checked mode and for index sets, and the message for one that was out of bounds.
 *
 * Each guarded subscript is a site. The host keeps three strings for it: where it is, the array's name, and the line.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/lang/emitter.h"

enum { STRINGS_PER_SITE = 3, LONGEST_NAME = 128 };

/* The indices of an element or a lane; `extents` is NULL for a global array. */
typedef struct subscript {
    const ir_value *indices;
    const int64_t *extents;
    int rank;
} subscript;

static subscript subscript_of(ir_value place) {
    if (place->kind == IR_ELEMENT)
        return (subscript){place->operands, place->array->extents, place->count};
    if (place->kind == IR_LANE)
        return (subscript){place->operands + 1, place->operands[0]->type.record->extents, place->count - 1};
    return (subscript){0};
}

static bool is_surely_inside(subscript s, int axis) {
    ir_value index = s.indices[axis];
    return s.extents && index->kind == IR_CONSTANT && index->integer >= 0 && index->integer < s.extents[axis];
}

static bool needs_bounds(const pk_emitter *e, ir_value place) {
    const subscript s = subscript_of(place);
    for (int axis = 0; axis < s.rank && e->program->request->is_checked; axis++)
        if (!is_surely_inside(s, axis))
            return !pk_is_library_place(place->place);
    return false;
}

static bool may_be_absent(ir_value place) {
    return place->kind == IR_ELEMENT && pk_ir_has_holes(place->array);
}

bool pk_needs_guard(const pk_emitter *e, ir_value place) {
    return needs_bounds(e, place) || may_be_absent(place) ||
           (ir_is_part(place) && pk_needs_guard(e, place->operands[0]));
}

typedef struct ir_marked_source {
    const pk_source *source;
    pk_place_mark *marks; /* one for every MARK_SPACING bytes */
    struct ir_marked_source *next;
} marked_source;

static pk_place_mark mark_before(ir_program *program, pk_place place) {
    enum { MARK_SPACING = 256 };
    marked_source *m = program->marked_sources;
    while (m && m->source != place.source)
        m = m->next;
    if (!m) {
        const int count = (int)(strlen(place.source->text) / MARK_SPACING) + 1;
        m = PK_NEW(program->arena, marked_source);
        *m = (marked_source){place.source, PK_NEW_ARRAY(program->arena, pk_place_mark, count), program->marked_sources};
        program->marked_sources = m;
        m->marks[0] = pk_place_start(place.source);
        for (int i = 1; i < count; i++)
            m->marks[i] = pk_place_advance(m->marks[i - 1], (pk_place){place.source, i * MARK_SPACING});
    }
    return m->marks[place.offset / MARK_SPACING];
}

static int add_site(ir_program *program, ir_value place) {
    const pk_place_text shown = pk_place_show_from(mark_before(program, place->place), place->place);
    const char *name = place->label ? place->label : place->array ? place->array->name : "the vector";
    pk_text_print(program->sites, "%s%c%.*s%c%s%c", shown.where, 0, LONGEST_NAME, name, 0, shown.excerpt, 0);
    return program->site_count++;
}

static void emit_extent(pk_emitter *e, const ir_array *array, int axis) {
    for (int first = pk_ir_first_part(array, axis), part = first; part < pk_ir_first_part(array, axis + 1); part++)
        pk_emit(e, "%s(pk_i64)PK_WORD(%d)", part > first ? " * " : "",
                pk_ir_word(e->program, (pk_slot){.kind = PK_SLOT_SIZE, .part = part, .argument = array->argument}));
}

static void emit_bounds(pk_emitter *e, ir_value place) {
    const char *separator = "";
    const subscript s = subscript_of(place);
    const int site = add_site(e->program, place);
    for (int axis = 0; axis < s.rank; axis++, separator = " && ") {
        pk_emit(e, "%spk_inside(c, %d, %d, ", separator, site, s.rank > 1 ? axis : -1);
        pk_emit_value(e, s.indices[axis]);
        pk_emit(e, ", ");
        if (s.extents)
            pk_emit(e, "%" PRId64, s.extents[axis]);
        else
            emit_extent(e, place->array, axis);
        pk_emit(e, ")");
    }
}

void pk_emit_guard(pk_emitter *e, ir_value place) {
    const bool has_outer = ir_is_part(place) && pk_needs_guard(e, place->operands[0]);
    if (has_outer)
        pk_emit_guard(e, place->operands[0]);
    if (needs_bounds(e, place)) {
        pk_emit(e, "%s", has_outer ? " && " : "");
        emit_bounds(e, place);
    }
    if (!may_be_absent(place))
        return;
    pk_emit(e, "%s" PK_PRESENCE_MACRO, needs_bounds(e, place) ? " && " : "", place->array->argument);
    for (int axis = 0; axis < place->count; axis++) {
        pk_emit(e, axis ? ", " : "(");
        pk_emit_value(e, place->operands[axis]);
    }
    pk_emit(e, ")");
}

void pk_emit_zero(pk_emitter *e, ir_type type) {
    if (type.record)
        pk_emit(e, "pk_zero%d()", type.record->id);
    else
        pk_emit(e, pk_is_complex(type.dtype) ? "pk_make_%s(0, 0)" : "(pk_%s)0", pk_ir_type_name(type));
}

void pk_emit_zero_functions(pk_emitter *e) {
    for (const ir_record *record = e->program->records; record; record = record->next) {
        pk_emit(e, "\nPK_FUNCTION ");
        pk_emit_type(e, (ir_type){.record = record});
        pk_emit(e, " pk_zero%d(void) {\n    ", record->id);
        pk_emit_type(e, (ir_type){.record = record});
        pk_emit(e, " zero = {0};\n    return zero;\n}\n");
    }
}

void pk_emit_bounds_function(pk_emitter *e) {
    pk_emit(
        e,
        "\nPK_FUNCTION pk_bool pk_inside(const pk_context *c, pk_i32 site, pk_i32 axis, pk_i64 at, pk_i64 extent) {\n"
        "    if ((pk_u64)at < (pk_u64)extent)\n"
        "        return 1;\n"
        "    if (pk_atomic_swap_if(global, pk_u32, c->fault, 0u, 1u) == 0) {\n"
        "        c->fault[1] = (pk_i64)PK_WORD(%d);\n"
        "        c->fault[2] = site, c->fault[3] = axis, c->fault[4] = at, c->fault[5] = extent;\n",
        pk_ir_word(e->program, (pk_slot){.kind = PK_SLOT_VARIANT}));
    for (int axis = 0; axis < 3; axis++)
        pk_emit(e, "        c->fault[%d] = (PK_WORD(%d) + PK_GROUP_ID(%d)) * PK_GROUP_SIZE(%d) + PK_LOCAL_ID(%d);\n",
                6 + axis, axis, axis, axis, axis);
    pk_emit(e, "    }\n    return 0;\n}\n");
}

pk_status pk_fault_explain(const pk_fault *fault, const pk_generated *generated, const char *kernel, int range_rank) {
    const char *strings[STRINGS_PER_SITE] = {"", "", ""}, *at = pk_text_string(&generated->sites);
    const char *end = at + generated->sites.length;
    for (int64_t i = 0; i / STRINGS_PER_SITE <= fault->site && at < end; i++, at += strlen(at) + 1)
        strings[i % STRINGS_PER_SITE] = at;
    char axis[48] = "", item[96] = "";
    if (fault->axis >= 0)
        snprintf(axis, sizeof axis, "axis %d of ", (int)fault->axis);
    for (int d = 0; d < range_rank; d++)
        snprintf(item + strlen(item), sizeof item - strlen(item), "%s%" PRId64, d ? ", " : "",
                 fault->item[range_rank - 1 - d]);
    return pk_fail(PK_ERROR_INDEX,
                   "%s: error: index %" PRId64 " is outside %s'%s', whose extent is %" PRId64
                   " (kernel '%s', item %s)\n%s",
                   strings[0], fault->index, axis, strings[1], fault->extent, kernel, item, strings[2]);
}
