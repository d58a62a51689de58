/* A variable says why an item is skipping statements, or is 0 while it runs them. Each stretch between barriers goes
 * under a test of that. A loop with barriers is left only at the end of a turn. A helper with barriers is always
 * called, and gets two more parameters: whether to skip, and the place for its result. */
#include "core/lang/item_loops.h"

enum { RUNNING, RETURNED };

typedef struct flattener {
    pk_checker *c;
    ir_value skipping, result;
    int breaking, continuing; /* the reasons of the innermost loop with barriers */
} flattener;

bool pk_reaches_barrier(const pk_checker *c, const ir_function *function) {
    return function->group_operations[IR_GROUP] ||
           (c->traits->needs_lockstep && function->group_operations[IR_SUBGROUP]);
}

static bool is_barrier_or_its_call(const pk_checker *c, ir_value value) {
    if (value && value->kind == IR_CALL)
        return pk_reaches_barrier(c, value->function);
    return value && value->is_group_operation && (value->team == IR_GROUP || c->traits->needs_lockstep);
}

static bool any_has_barrier(const pk_checker *c, const ir_statement *list);

/* A call with effects is never part of a larger expression. */
bool pk_has_barrier(const pk_checker *c, const ir_statement *s) {
    return is_barrier_or_its_call(c, s->value) || any_has_barrier(c, s->before) || any_has_barrier(c, s->body) ||
           any_has_barrier(c, s->other);
}

static bool any_has_barrier(const pk_checker *c, const ir_statement *list) {
    for (; list; list = list->next)
        if (pk_has_barrier(c, list))
            return true;
    return false;
}

static int new_reason(const flattener *f) {
    return RETURNED + 1 + f->c->next_id++;
}

static void set_reason(const flattener *f, int reason) {
    pk_ir_assign(f->c, f->skipping, pk_ir_integer(f->c, f->skipping->type, reason));
}

static ir_value has_reason(const flattener *f, int reason) {
    return pk_binary(f->c, "==", f->skipping, pk_ir_integer(f->c, f->skipping->type, reason));
}

/* if (skipping == from && condition) skipping = to; */
static void change_reason(const flattener *f, int from, ir_value condition, int to) {
    ir_statement **outer = pk_ir_begin(f->c, &pk_ir_add(f->c, IR_IF, has_reason(f, from))->body);
    if (condition)
        pk_ir_begin(f->c, &pk_ir_add(f->c, IR_IF, condition)->body);
    set_reason(f, to);
    pk_ir_end(f->c, outer);
}

/* Skipped, it stays zero and reads nothing. */
static ir_value if_running(const flattener *f, ir_value value) {
    ir_value copy = pk_ir_declare(f->c, "t", value->type, NULL);
    ir_statement **outer = pk_ir_begin(f->c, &pk_ir_add(f->c, IR_IF, has_reason(f, RUNNING))->body);
    pk_ir_assign(f->c, copy, value);
    pk_ir_end(f->c, outer);
    return copy;
}

/* A jump out of a stretch becomes a reason, and a jump to the stretch's end. */
static void replace_jumps(const flattener *f, ir_statement **list, int stretch, bool is_in_own_loop) {
    for (ir_statement *s; (s = *list); list = &s->next) {
        const bool is_loop_jump = s->kind == IR_BREAK || s->kind == IR_CONTINUE;
        if (s->kind == IR_RETURN || (is_loop_jump && !is_in_own_loop)) {
            *list = NULL;
            ir_statement **outer = pk_ir_begin(f->c, list);
            if (s->value)
                pk_ir_assign(f->c, f->result, s->value);
            set_reason(f, s->kind == IR_RETURN ? RETURNED : s->kind == IR_BREAK ? f->breaking : f->continuing);
            pk_ir_add(f->c, IR_LEAVE, NULL)->count = stretch;
            pk_ir_end(f->c, outer);
            return;
        }
        ir_statement **parts[] = {&s->before, &s->body, &s->other};
        for (size_t i = 0; i < PK_LENGTH(parts); i++)
            replace_jumps(f, parts[i], stretch, is_in_own_loop || s->kind == IR_LOOP);
    }
}

/* Takes statements up to the next with a barrier, and returns that. Declarations stay outside the test, where later
 * stretches see them. */
static ir_statement *add_stretch(const flattener *f, ir_statement *s) {
    ir_statement *body = NULL, **last = &body;
    for (ir_statement *next; s && !pk_has_barrier(f->c, s); s = next) {
        next = s->next;
        if (s->kind == IR_DECLARE) {
            pk_ir_add(f->c, IR_DECLARE, NULL)->variable = s->variable;
            if (!s->value)
                continue;
            s->kind = IR_ASSIGN;
            s->target = pk_ir_variable_value(f->c, s->variable);
        }
        s->next = NULL;
        *last = s;
        last = &s->next;
    }
    ir_statement *test = pk_ir_add(f->c, IR_IF, has_reason(f, RUNNING));
    test->body = body;
    test->count = new_reason(f);
    replace_jumps(f, &test->body, test->count, false);
    return s;
}

static void add_call(const flattener *f, const ir_statement *s) {
    pk_checker *c = f->c;
    ir_value call = s->value, *operands = PK_NEW_ARRAY(c->arena, ir_value, call->count + 2);
    int count = 0;
    for (const ir_variable *p = call->function->parameters; count < call->count; count++, p = p->next)
        operands[count] = p->is_pointer ? call->operands[count] : if_running(f, call->operands[count]);
    ir_value skips = pk_convert(c, pk_unary(c, "!", has_reason(f, RUNNING)), f->skipping->type);
    operands[count++] = pk_ir_declare(c, "skips", skips->type, skips);
    if (s->variable) {
        pk_ir_add(c, IR_DECLARE, NULL)->variable = s->variable;
        operands[count++] = pk_ir_variable_value(c, s->variable);
    }
    ir_expression *told = pk_ir_make(c, IR_CALL, ir_plain(PK_NO_TYPE), count, operands);
    told->function = call->function;
    pk_ir_add(c, IR_EVALUATE, told);
}

/* An item that is skipping takes part too, with zeros. */
static void add_operation(const flattener *f, const ir_statement *s) {
    ir_expression *operation = PK_NEW(f->c->arena, ir_expression);
    *operation = *s->value;
    operation->operands = PK_NEW_ARRAY(f->c->arena, ir_value, operation->count);
    for (int i = 0; i < operation->count; i++)
        operation->operands[i] = if_running(f, s->value->operands[i]);
    pk_ir_add(f->c, s->kind, operation)->variable = s->variable;
}

static void add_flattened(const flattener *f, ir_statement *list);

static void add_if(const flattener *f, const ir_statement *s) {
    ir_value is_taken = if_running(f, s->value);
    const int reason = new_reason(f);
    for (int is_else = 0; is_else < 2; is_else++) {
        change_reason(f, RUNNING, is_else ? is_taken : pk_unary(f->c, "!", is_taken), reason);
        add_flattened(f, is_else ? s->other : s->body);
        change_reason(f, reason, NULL, RUNNING);
    }
}

static void add_loop(const flattener *outer, const ir_statement *s) {
    pk_checker *c = outer->c;
    flattener f = *outer;
    f.breaking = new_reason(&f);
    f.continuing = new_reason(&f);
    ir_statement **after = pk_ir_begin(c, &pk_ir_add(c, IR_LOOP, pk_ir_integer(c, ir_plain(PK_BOOL), true))->body);
    add_flattened(&f, s->before);
    change_reason(&f, RUNNING, pk_unary(c, "!", s->value), f.breaking);
    add_flattened(&f, s->body);
    change_reason(&f, f.continuing, NULL, RUNNING);
    add_flattened(&f, s->other);
    /* In lockstep, sub-groups that have left wait for the rest. Otherwise all items agree, and one is asked. */
    ir_expression *is_over = pk_ir_make(c, IR_INTRINSIC, f.skipping->type, 1, &f.skipping);
    is_over->text = c->traits->needs_lockstep ? "pk_whole_group" : "";
    is_over->is_group_operation = true;
    pk_ir_begin(c, &pk_ir_add(c, IR_IF, is_over)->body);
    pk_ir_add(c, IR_BREAK, NULL);
    pk_ir_end(c, after);
    change_reason(&f, f.breaking, NULL, RUNNING);
}

static void add_flattened(const flattener *f, ir_statement *list) {
    for (ir_statement *s = list; s; s = s->next) {
        if (!pk_has_barrier(f->c, s) && !(s = add_stretch(f, s)))
            return;
        if (s->kind == IR_IF)
            add_if(f, s);
        else if (s->kind == IR_LOOP)
            add_loop(f, s);
        else if (s->value->kind == IR_CALL)
            add_call(f, s);
        else
            add_operation(f, s);
    }
}

static ir_value add_parameter(pk_checker *c, ir_function *function, const char *name, ir_type type) {
    ir_variable **last = &function->parameters;
    while (*last)
        last = &(*last)->next;
    *last = pk_ir_new_variable(c, name, type);
    return pk_ir_variable_value(c, *last);
}

void pk_flatten_barriers(pk_checker *c, ir_function *function, bool is_kernel) {
    const ir_type i32 = ir_plain(PK_I32);
    ir_statement *original = function->body;
    function->body = NULL;
    pk_ir_begin(c, &function->body);
    flattener f = {.c = c};
    f.skipping = is_kernel ? pk_ir_declare(c, "skipping", i32, NULL) : add_parameter(c, function, "skipping", i32);
    if (!ir_is_void(function->result)) {
        f.result = add_parameter(c, function, "result", function->result);
        f.result->variable->is_pointer = true;
    }
    function->result = ir_plain(PK_NO_TYPE);
    add_flattened(&f, original);
}
