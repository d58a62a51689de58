#include "keywords.h"

#include "absence.h"
#include "core/base/spelling.h"
#include "core/base/text.h"
#include "shape.h"

static bool is_in_name(char c) {
    return c && strchr(PK_NAME_CHARACTERS, c);
}

static bool names(const char *formula, const char *name) {
    const size_t length = strlen(name);
    for (const char *at = formula; length && (at = strstr(at, name)); at++)
        if ((at == formula || !is_in_name(at[-1])) && !is_in_name(at[length]))
            return true;
    return false;
}

/* As x does in the sum of "1", or of "position(0)". */
static bool decides_elements(const py_call *call, const char *formula, int count, int place) {
    const pk_array *array = py_call_array(call, place);
    py_shape before = {0};
    for (int i = 0; i < count; i++)
        if (i < call->first_keyword || names(formula, call->args[i].name))
            py_shape_widen(&before, py_call_array(call, i), 0);
    py_shape after = before;
    py_shape_widen(&after, array, 0);
    return !call->operands[place].is_sequence && (py_picked_axes(array) || after.rank != before.rank ||
                                                  memcmp(after.sizes, before.sizes, sizeof after.sizes) != 0);
}

static pk_status refuse(const py_call *call, const char *name) {
    static const char *const elsewhere[][2] = {
        {"axes", "axis"}, {"dim", "axis"}, {"initial", "init"}, {"output", "out"}};
    pk_speller speller = {.word = name};
    for (const char *const *option = call->options; *option; option++)
        pk_speller_offer(&speller, *option);
    for (const char *const *option = call->options; *option; option++)
        for (size_t i = 0; i < PK_LENGTH(elsewhere); i++)
            if (strcmp(elsewhere[i][0], name) == 0 && strcmp(elsewhere[i][1], *option) == 0)
                speller.best = *option;
    return pk_fail(PK_ERROR_ARGUMENT,
                   "%s is no option, and the formula does not name it; an operand that may go unused belongs in the "
                   "dict of operands%s",
                   name, pk_speller_suggest(&speller).text);
}

pk_status py_check_keywords(const py_call *call, const char *formula, int count) {
    for (int i = call->first_keyword; call->options && i < count; i++)
        if (!names(formula, call->args[i].name) && !decides_elements(call, formula, count, i))
            return refuse(call, call->args[i].name);
    return PK_OK;
}
