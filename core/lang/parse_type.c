#include <string.h>

#include "core/base/dtype.h"
#include "core/lang/parser.h"

static pk_dtype dtype_at(const pk_parser *p) {
    for (pk_dtype type = PK_BOOL; type <= PK_C128; type++)
        if (pk_at(p, pk_dtype_name(type)))
            return type;
    return pk_at(p, "int") ? PK_I32 : pk_at(p, "float") ? PK_F32 : pk_at(p, "double") ? PK_F64 : PK_NO_TYPE;
}

/* The lanes of a name like f32x4, or 0. */
static int vector_at(const pk_parser *p, pk_dtype *element) {
    static const char *const endings[] = {[2] = "x2", [3] = "x3", [4] = "x4", [8] = "x8", [16] = "x16"};
    const char *text = pk_token_text(&p->token), *x = memchr(text, 'x', (size_t)p->token.length);
    if (!x || x == text)
        return 0;
    pk_token head = p->token, tail = p->token;
    head.length = (int)(x - text);
    tail.place.offset += head.length;
    tail.length -= head.length;
    for (*element = PK_BOOL; *element <= PK_C128; ++*element)
        for (size_t lanes = 0; lanes < PK_LENGTH(endings) && pk_token_is(&head, pk_dtype_name(*element)); lanes++)
            if (endings[lanes] && pk_token_is(&tail, endings[lanes]))
                return (int)lanes;
    return 0;
}

static bool at_c_integer(const pk_parser *p) {
    return pk_at(p, "unsigned") || pk_at(p, "signed") || pk_at(p, "long") || pk_at(p, "short") || pk_at(p, "char");
}

bool pk_declares_type(const pk_declaration *d) {
    return d->kind == DECLARED_GENERIC || d->kind == DECLARED_TYPEDEF || d->kind == DECLARED_STRUCT;
}

bool pk_at_type(pk_parser *p) {
    const pk_declaration *named = pk_lookup(p);
    if (named)
        return pk_declares_type(named);
    if (pk_at(p, "acc") || pk_at(p, "vec")) {
        const pk_token next = pk_peek(p);
        return pk_token_is(&next, "<");
    }
    pk_dtype element;
    return dtype_at(p) || vector_at(p, &element) || pk_at(p, "index") || pk_at(p, "auto") || pk_at(p, "void") ||
           pk_at(p, "struct") || at_c_integer(p);
}

/* The lexer takes the end of f<acc<T>> for a shift. */
void pk_close_angle(pk_parser *p) {
    if (pk_token_text(&p->token)[0] == '>')
        p->token.length = 1;
    pk_expect(p, ">");
}

static pk_node *parse_vector_name(pk_parser *p, pk_dtype element, int lanes) {
    pk_node *type = pk_new_node(p, NODE_VECTOR);
    type->a = pk_new_node(p, NODE_DTYPE);
    type->a->dtype = element;
    type->b = pk_parse_number(p, pk_integer(lanes), PK_NO_TYPE);
    return type;
}

/* acc<T> or vec<T, N> */
static pk_node *parse_type_with_arguments(pk_parser *p) {
    pk_node *type = pk_new_node(p, pk_at(p, "acc") ? NODE_ACC : NODE_VECTOR);
    pk_advance(p);
    pk_nest(p);
    pk_expect(p, "<");
    type->a = pk_parse_type(p);
    if (type->kind == NODE_VECTOR) {
        pk_expect(p, ",");
        type->b = pk_parse_angle_expression(p);
    }
    pk_close_angle(p);
    pk_unnest(p);
    return type;
}

pk_node *pk_parse_type(pk_parser *p) {
    pk_accept(p, "struct");
    if (at_c_integer(p))
        pk_syntax_error(p, "name an integer type by its width: i8, i16, i32, i64, u8, u16, u32 or u64");
    if (pk_at(p, "{"))
        pk_syntax_error(p, "a struct is defined at file scope, as in 'struct Name { f32 x; };'");
    if (!pk_at_type(p) || pk_at(p, "struct"))
        pk_unknown_word(p, true);
    pk_declaration *named = pk_lookup(p);
    pk_dtype element = PK_NO_TYPE;
    const int lanes = named ? 0 : vector_at(p, &element);
    if (lanes)
        return parse_vector_name(p, element, lanes);
    if (!named && (pk_at(p, "acc") || pk_at(p, "vec")))
        return parse_type_with_arguments(p);

    pk_node *type = pk_new_node(p, named               ? NODE_NAMED_TYPE
                                   : dtype_at(p)       ? NODE_DTYPE
                                   : pk_at(p, "index") ? NODE_INDEX
                                   : pk_at(p, "auto")  ? NODE_AUTO
                                                       : NODE_VOID);
    type->declaration = named;
    type->dtype = named ? PK_NO_TYPE : dtype_at(p);
    pk_advance(p);
    return type;
}
