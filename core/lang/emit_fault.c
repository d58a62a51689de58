/* How a kernel notes a fault, and the message that the host makes of it.
 *
 * A place in the source that may fault is a site. The host keeps three strings for it: where it is, the name of the
 * array or the parameter, and the line. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/lang/emitter.h"

enum { STRINGS_PER_SITE = 3, LONGEST_NAME = 128 };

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

int pk_add_site(ir_program *program, ir_value place) {
    const pk_place_text shown = pk_place_show_from(mark_before(program, place->place), place->place);
    const char *name = place->label ? place->label : place->array ? place->array->name : "the vector";
    pk_text_print(program->sites, "%s%c%.*s%c%s%c", shown.where, 0, LONGEST_NAME, name, 0, shown.excerpt, 0);
    return program->site_count++;
}

/* The host takes a ticket as the sign that all the rest has been written. */
void pk_emit_fault_function(pk_emitter *e) {
    pk_emit(e,
            "\nPK_FUNCTION void pk_note_fault(const pk_context *c, pk_i32 site, pk_i32 kind, pk_i64 v0, pk_i64 v1, "
            "pk_i64 v2, pk_i64 v3) {\n"
            "    if (pk_atomic_swap_if(global, pk_u32, c->fault, 0u, 1u) != 0)\n"
            "        return;\n"
            "    c->fault[2] = (pk_i64)PK_WORD(%d), c->fault[3] = site, c->fault[4] = kind;\n"
            "    c->fault[5] = v0, c->fault[6] = v1, c->fault[7] = v2, c->fault[8] = v3;\n",
            pk_ir_word(e->program, (pk_slot){.kind = PK_SLOT_VARIANT}));
    for (int axis = 0; axis < 3; axis++)
        pk_emit(e, "    c->fault[%d] = (PK_WORD(%d) + PK_GROUP_ID(%d)) * PK_GROUP_SIZE(%d) + PK_LOCAL_ID(%d);\n",
                9 + axis, axis, axis, axis, axis);
    pk_emit(e, "    c->fault[1] = (pk_i64)PK_WORD(%d);\n}\n",
            pk_ir_word(e->program, (pk_slot){.kind = PK_SLOT_TICKET}));
}

static pk_status explain_subscript(const pk_fault *fault, const char *const *site, const char *kernel, int range_rank) {
    char axis[48] = "", item[96] = "";
    if (fault->values[0] >= 0)
        snprintf(axis, sizeof axis, "axis %d of ", (int)fault->values[0]);
    for (int d = 0; d < range_rank; d++)
        snprintf(item + strlen(item), sizeof item - strlen(item), "%s%" PRId64, d ? ", " : "",
                 fault->item[range_rank - 1 - d]);
    return pk_fail(PK_ERROR_INDEX,
                   "%s: error: index %" PRId64 " is outside %s'%s', whose extent is %" PRId64
                   " (kernel '%s', item %s)\n%s",
                   site[0], fault->values[1], axis, site[1], fault->values[2], kernel, item, site[2]);
}

pk_status pk_fault_explain(const pk_fault *fault, const pk_generated *generated, const char *kernel, int range_rank) {
    const char *site[STRINGS_PER_SITE] = {"", "", ""}, *at = pk_text_string(&generated->sites);
    const char *end = at + generated->sites.length;
    for (int64_t i = 0; i / STRINGS_PER_SITE <= fault->site && at < end; i++, at += strlen(at) + 1)
        site[i % STRINGS_PER_SITE] = at;
    const int64_t *values = fault->values;
    switch (fault->kind) {
    case PK_FAULT_OUTSIDE:
        return pk_fail(PK_ERROR_INDEX,
                       "position %" PRId64 " of an index set held %" PRId64 ", but the axis has size %" PRId64
                       " and indices start at %" PRId64 "; it was skipped",
                       values[0], values[1], values[2], values[3]);
    case PK_FAULT_COUNT:
        return pk_fail(PK_ERROR_INDEX, "an index set's count was %" PRId64 ", but it has %" PRId64 " entries",
                       values[0], values[1]);
    case PK_FAULT_REPEAT:
        return pk_fail(PK_ERROR_INDEX,
                       "position %" PRId64 " of an index set held %" PRId64
                       ", which names an output's element again; it was skipped",
                       values[0], values[1]);
    case PK_FAULT_INIT:
        return pk_fail(PK_ERROR_ARGUMENT,
                       "init was %" PRId64 " and became a result, but does not fit out; give out a wider type",
                       values[0]);
    case PK_FAULT_ARGUMENT:
        return pk_fail(PK_ERROR_ARGUMENT,
                       "the 0-d array for %s held a number which does not fit %s, so '%s' did nothing; use a wider "
                       "type, or convert the array first",
                       site[1], pk_dtype_name((pk_dtype)values[0]), kernel);
    default: return explain_subscript(fault, site, kernel, range_rank);
    }
}
