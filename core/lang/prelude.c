/* Picks from the preludes the sections that a kernel uses. A section runs from a line "//@ names" to the next. */
#include <string.h>

#include "core/lang/emitter.h"

enum { MAX_SECTIONS = 128 };

typedef struct section {
    const char *names, *text, *end;
    bool is_taken;
} section;

typedef struct picker {
    section sections[MAX_SECTIONS];
    int count;
    pk_text *out;
} picker;

static void add_sections(picker *p, const pk_source *prelude) {
    for (const char *at = strstr(prelude->text, "\n//@"); at && p->count < MAX_SECTIONS;) {
        section *s = &p->sections[p->count++];
        s->names = at + strlen("\n//@");
        s->text = s->names + strcspn(s->names, "\n");
        at = strstr(s->text, "\n//@");
        s->end = at ? at : s->text + strlen(s->text);
    }
}

static bool defines(const section *s, const char *name, size_t length) {
    for (const char *at = s->names; at < s->text; at += strcspn(at, " \n")) {
        at++;
        if (strncmp(at, name, length) == 0 && (at[length] == ' ' || at[length] == '\n'))
            return true;
    }
    return false;
}

static void take_all_used(picker *p, const char *text, const char *end);

static void take(picker *p, const char *name, size_t length) {
    for (section *s = p->sections; s < p->sections + p->count; s++) {
        if (!defines(s, name, length))
            continue;
        if (!s->is_taken) {
            s->is_taken = true;
            take_all_used(p, s->text, s->end);
            pk_text_add(p->out, s->text + 1, (size_t)(s->end - s->text - 1));
        }
        return;
    }
}

static void take_all_used(picker *p, const char *text, const char *end) {
    while (text < end) {
        const size_t length = strspn(text, PK_NAME_CHARACTERS);
        if (strncmp(text, "//", 2) == 0) /* a comment may have a program's own names in it */
            text += strcspn(text, "\n") - 1;
        else if (strncmp(text, "pk_", 3) == 0 || strncmp(text, "PK_", 3) == 0)
            take(p, text, length);
        text += length ? length : 1;
    }
}

void pk_emit_prelude(pk_text *out, const pk_source *const *preludes, const char *code) {
    picker p = {.out = out};
    for (; *preludes; preludes++)
        add_sections(&p, *preludes);
    add_sections(&p, &pk_source_portable_prelude);
    take(&p, "PK_BASE", strlen("PK_BASE"));
    take_all_used(&p, code, code + strlen(code));
}
