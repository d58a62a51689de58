/* The syntax tree. The parser has resolved every name in it, but it has no types yet. */
#ifndef PK_LANG_SYNTAX_H
#define PK_LANG_SYNTAX_H

#include <polykern/value.h>

#include "core/base/spelling.h"
#include "core/lang/arena.h"

typedef enum pk_node_kind {
    /* Types. */
    NODE_VOID,
    NODE_AUTO,
    NODE_INDEX,
    NODE_DTYPE,      /* dtype */
    NODE_NAMED_TYPE, /* declaration */
    NODE_VECTOR,     /* vec<a, b> */
    NODE_ACC,        /* acc<a> */
    /* Expressions. */
    NODE_NUMBER,      /* number, and dtype if that is fixed */
    NODE_NAME,        /* declaration */
    NODE_UNARY,       /* text a */
    NODE_CHAIN,       /* a, then each NODE_LINK in list, from left to right */
    NODE_LINK,        /* text a */
    NODE_ASSIGN,      /* a text= b, where text is "" for plain assignment */
    NODE_STEP,        /* ++a or --a, with text "+" or "-"; is_postfix */
    NODE_CONDITIONAL, /* a ? b : c */
    NODE_CAST,        /* (a) b */
    NODE_CALL,        /* declaration<a...>(list...) */
    NODE_BUILTIN,     /* builtin<a...>(list...) */
    NODE_SUBSCRIPT,   /* a[list...] */
    NODE_MEMBER,      /* a.text */
    NODE_BRACES,      /* {list...} */
    NODE_DESIGNATED,  /* .text = a, in braces */
    NODE_OPERATOR,    /* what a reduction combines by: declaration, or builtin, or else the symbol in text */
    /* Statements. */
    NODE_BLOCK,    /* list */
    NODE_DECLARE,  /* declaration */
    NODE_EVALUATE, /* a */
    NODE_IF,       /* if (a) b else c */
    NODE_LOOP,     /* unroll(d) for (list; a; b) c; is_postfix for do-while */
    NODE_SWITCH,   /* switch (a) {list...} */
    NODE_CASE,     /* case a: list, or default without a */
    NODE_BREAK,
    NODE_CONTINUE,
    NODE_RETURN /* a */
} pk_node_kind;

typedef struct pk_node {
    pk_node_kind kind;
    pk_dtype dtype;
    bool is_postfix, is_unrolled, is_in_parentheses;
    pk_place place;
    const char *text;
    struct pk_node *a, *b, *c, *d, *list, *next;
    struct pk_declaration *declaration;
    const struct pk_builtin *builtin;
    const pk_value *number;
} pk_node;

typedef enum pk_declaration_kind {
    DECLARED_VARIABLE, /* also arrays, parameters, externs and struct members */
    DECLARED_CONSTANT, /* a generic constant */
    DECLARED_GENERIC,  /* a generic type */
    DECLARED_TYPEDEF,
    DECLARED_STRUCT,
    DECLARED_HELPER,
    DECLARED_KERNEL
} pk_declaration_kind;

typedef struct pk_declaration {
    pk_declaration_kind kind;
    const char *name;
    pk_place place;
    struct pk_declaration *next;
    int slot;         /* among the function's bindings, or the module's */
    bool is_global;   /* at file scope */
    bool is_borrowed; /* from a program, for formulas alone to see */

    pk_node *type; /* for a function, of its result */
    pk_node *initial;
    const char *type_text, *initial_text; /* of a parameter or a generic, as written */
    pk_node *extents;                     /* NULL for a parameter, whose axes are written ":" */
    int rank;                             /* 0 unless it is an array */
    bool is_const, is_inout, is_local, is_extern;

    struct pk_declaration *generics, *members; /* members: a struct's, or a function's parameters */
    pk_node *body, *group, *resident;
    int slot_count;
    bool is_library; /* one of the language's own helpers */
    bool is_formula;

    /* What a formula does with this operand. */
    int mentions;
    bool is_overwritten; /* assigned before anything can read it */
    int position_axis;   /* if it stands for position(axis) */

    /* The parser's own. */
    struct pk_declaration *shadowed, *next_in_scope;
    int scope;
} pk_declaration;

struct pk_module {
    pk_arena arena;
    pk_declaration *declarations; /* everything at file scope, in order */
    int slot_count;
    bool uses_chunks;
    pk_signature *signatures;
    int kernel_count;
};

static inline bool pk_is_type_node(const pk_node *node) {
    return node->kind <= NODE_ACC;
}

/* The type behind any typedefs. */
static inline const pk_node *pk_unaliased_type(const pk_node *type) {
    while (type && type->kind == NODE_NAMED_TYPE && type->declaration->kind == DECLARED_TYPEDEF)
        type = type->declaration->type;
    return type;
}

static inline int pk_node_count(const pk_node *list) {
    int count = 0;
    for (; list; list = list->next)
        count++;
    return count;
}

static inline int pk_declaration_count(const pk_declaration *list) {
    int count = 0;
    for (; list; list = list->next)
        count++;
    return count;
}

/* The kernel, or the library's helper, with this name; or NULL. */
const pk_declaration *pk_module_kernel(const pk_module *module, const char *name);
const pk_declaration *pk_module_library_helper(const pk_module *module, const char *name);

/* signature.c: describes every kernel, once the module is parsed. */
void pk_make_signatures(pk_module *module);

bool pk_is_keyword(const char *word);

typedef enum pk_builtin_flag {
    PK_TAKES_TYPE = 1,     /* in angle brackets */
    PK_TAKES_OPERATOR = 2, /* as its second argument */
    PK_MOVES_CHUNKS = 4,
    PK_FOR_LIBRARY = 8, /* programs cannot see it */
    PK_ASSIGNS_SECOND = 16,
    PK_FOR_BUILT_IN_KERNELS = 32
} pk_builtin_flag;

/* The built-in function with this name, or NULL. */
const struct pk_builtin *pk_builtin_find(const char *name);
bool pk_builtin_has(const struct pk_builtin *builtin, pk_builtin_flag flag);
bool pk_builtin_is_pure(const struct pk_builtin *builtin); /* false where in doubt */
void pk_builtin_offer_names(pk_speller *speller);

#endif
