#include "operations.h"

#include "absence.h"
#include "call.h"
#include "formula.h"
#include "keywords.h"
#include "program.h"
#include "shape.h"
#include "sparse.h"
#include "types.h"

static pk_status create_result(py_call *call, pk_queue *queue, pk_dtype type, const py_shape *s) {
    return pk_array_create(&call->result, queue, type, s->rank, s->sizes, NULL);
}

/* As in NumPy, an operation returns the `out` that it was given. */
static PyObject *end_with_out(py_call *call, bool ok, PyObject *out) {
    PyObject *result = py_call_end(call, ok);
    if (!result || !out)
        return result;
    Py_DECREF(result);
    return Py_NewRef(out);
}

static pk_status find_map_writes(py_call *call, pk_queue *queue, void *state) {
    const uint64_t writes = py_formula_writes(state, queue);
    for (int i = 0; i < call->count && i < PK_MAX_OPERANDS; i++)
        call->operands[i].is_written = writes >> i & 1;
    return PK_OK;
}

static pk_status run_map(py_call *call, pk_queue *queue, void *state) {
    const py_formula *formula = state;
    PK_TRY(py_check_keywords(call, formula->text, formula->count));
    return pk_map(queue, formula->text, formula->count, formula->operands,
                  PK_PARAMS(pk_map_params, .program = formula->program));
}

static bool read_formula(py_formula *formula, const py_call *call, const char *name, PyObject *text,
                         PyObject *program) {
    *formula = (py_formula){.text = py_read_text(name, text), .count = call->count, .operands = call->args};
    return formula->text && py_read_program(program, &formula->program);
}

static PyObject *map(PyObject *module, PyObject *const *given, Py_ssize_t count, PyObject *names) {
    if (!py_expect_arguments("map", count, 1, 2))
        return NULL;
    const py_keywords keywords = {count > 1 ? given[1] : NULL, names, given + count};
    PyObject *program = NULL;
    py_formula formula;
    py_call call;
    const bool ok = py_call_begin(&call, py_keywords_count(&keywords)) &&
                    py_call_add_keywords(&call, &keywords, (const char *const[]){"program", NULL}, &program) &&
                    read_formula(&formula, &call, "statements", given[0], program);
    call.find_writes = find_map_writes;
    return py_call_end(&call, ok && py_call_run(&call, run_map, &formula));
}

typedef struct elementwise {
    py_formula formula;
    pk_dtype type;
} elementwise;

static pk_status run_elementwise(py_call *call, pk_queue *queue, void *state) {
    elementwise *e = state;
    PK_TRY(py_create_elementwise(&call->result, queue, e->type, call->count, call->args));
    call->args[e->formula.count++] = pk_named("out", pk_array_value(call->result));
    PK_TRY(run_map(call, queue, &e->formula));
    return py_inherit_absence_of_all(&call->result, queue, call->count, call->args, 0);
}

/* compute(statement, program, type, a[, b]) is a map into a new array, named `out`. */
static PyObject *compute(PyObject *module, PyObject *const *given, Py_ssize_t count) {
    if (!py_expect_arguments("compute", count, 4, 5))
        return NULL;
    elementwise e;
    int64_t type = 0;
    py_call call;
    const bool ok = py_call_begin(&call, 3) && py_call_add(&call, "a", given[3], false) &&
                    (count < 5 || py_call_add(&call, "b", given[4], false)) &&
                    read_formula(&e.formula, &call, "statement", given[0], given[1]) &&
                    py_read_integer("type", given[2], &type);
    e.type = (pk_dtype)type;
    return py_call_end(&call, ok && py_call_run(&call, run_elementwise, &e));
}

/* update(statement, program, out, a[, b]) is the same for an operator in place. */
static PyObject *update(PyObject *module, PyObject *const *given, Py_ssize_t count) {
    if (!py_expect_arguments("update", count, 4, 5))
        return NULL;
    py_formula formula;
    py_call call;
    const bool ok = py_call_begin(&call, 3) && py_call_add_array(&call, "out", given[2], true) &&
                    py_call_add(&call, "a", given[3], false) &&
                    (count < 5 || py_call_add(&call, "b", given[4], false)) &&
                    read_formula(&formula, &call, "statement", given[0], given[1]);
    call.is_assignment = true;
    return py_call_end(&call, ok && py_call_run(&call, run_map, &formula));
}

typedef struct reduction {
    py_formula formula;
    pk_reduce_op op;
    pk_reduce_params params;
    int axes[PK_MAX_RANK];
    bool keeps_axes;
    int init, out; /* among the call's operands, or -1 */
} reduction;

static pk_dtype reduced_type(const reduction *r, pk_queue *queue) {
    switch (r->op) {
    case PK_ARGMIN:
    case PK_ARGMAX: return PK_I64;
    case PK_ANY:
    case PK_ALL: return PK_BOOL;
    case PK_SUM:
    case PK_PROD: return py_total_type(py_formula_type(&r->formula, queue));
    default: return py_formula_type(&r->formula, queue);
    }
}

static pk_status run_reduce(py_call *call, pk_queue *queue, void *state) {
    reduction *r = state;
    PK_TRY(py_check_keywords(call, r->formula.text, r->formula.count));
    py_shape whole, left;
    py_shape_of_operands(&whole, r->formula.count, call->args);
    uint64_t reduced = r->params.axes ? 0 : UINT64_MAX;
    for (int *axis = r->axes; axis < r->axes + r->params.axis_count; axis++) {
        if (*axis < 0 && *axis >= -whole.rank)
            *axis += whole.rank;
        if (*axis >= 0 && *axis < whole.rank)
            reduced |= UINT64_C(1) << *axis;
    }
    left.rank = 0;
    for (int i = 0; i < whole.rank; i++)
        if (r->keeps_axes || !(reduced >> i & 1))
            left.sizes[left.rank++] = reduced >> i & 1 ? 1 : whole.sizes[i];

    if (r->out < 0)
        PK_TRY(create_result(call, queue, reduced_type(r, queue), &left));
    if (r->init >= 0)
        r->params.init = call->args[r->init].value;
    r->params.program = r->formula.program;
    PK_TRY(pk_reduce(queue, r->out < 0 ? call->result : py_call_array(call, r->out), r->op, r->formula.text,
                     r->formula.count, call->args, &r->params));
    return r->out < 0 ? py_inherit_absence_of_all(&call->result, queue, r->formula.count, call->args, reduced) : PK_OK;
}

static bool read_axes(reduction *r, PyObject *axis) {
    int64_t axes[PK_MAX_RANK];
    int count;
    if (!py_read_integers("axis", axis, PK_MAX_RANK, &count, axes))
        return false;
    for (int i = 0; i < count; i++) {
        if (axes[i] < INT_MIN || axes[i] > INT_MAX)
            return py_refuse(PK_ERROR_ARGUMENT, "axis is %lld, which no array has", (long long)axes[i]);
        r->axes[i] = (int)axes[i];
    }
    r->params.axis_count = count;
    r->params.axes = r->axes;
    return true;
}

enum { AXIS, INIT, OUT, KEEPDIMS, COMBINE, PROGRAM, REDUCE_OPTION_COUNT };

bool py_read_operator(PyObject *name, PyObject *combine, pk_reduce_op *op, const char **expression) {
    static const char *const operators[] = {"sum", "prod", "min", "max", "argmin", "argmax", "any", "all", "custom", 0};
    int position;
    if (!py_read_choice("the operator", name, operators, &position))
        return false;
    *op = PK_SUM + position;
    if ((*op == PK_CUSTOM) != (combine != NULL))
        return py_refuse(PK_ERROR_ARGUMENT, "the operator 'custom' needs combine, and no other takes it");
    *expression = combine ? py_read_text("combine", combine) : NULL;
    return !combine || *expression;
}

static bool read_reduction(reduction *r, py_call *call, PyObject *const *given, PyObject *const *options) {
    r->params = (pk_reduce_params){.size = sizeof r->params};
    if (!py_read_operator(given[0], options[COMBINE], &r->op, &r->params.combine) ||
        !read_formula(&r->formula, call, "expression", given[1], options[PROGRAM]))
        return false;
    const int keeps_axes = options[KEEPDIMS] ? PyObject_IsTrue(options[KEEPDIMS]) : 0;
    r->keeps_axes = keeps_axes;
    for (int i = 0; i < call->count; i++)
        call->operands[i].is_written = false;
    r->init = options[INIT] ? call->count : -1;
    r->out = options[OUT] ? call->count + (r->init >= 0) : -1;
    return keeps_axes >= 0 && (!options[AXIS] || read_axes(r, options[AXIS])) &&
           (r->init < 0 || py_call_add(call, "init", options[INIT], false)) &&
           (r->out < 0 || py_call_add_array(call, "out", options[OUT], true));
}

static PyObject *reduce(PyObject *module, PyObject *const *given, Py_ssize_t count, PyObject *names) {
    static const char *const option_names[] = {"axis", "init", "out", "keepdims", "combine", "program", NULL};
    if (!py_expect_arguments("reduce", count, 2, 3))
        return NULL;
    const py_keywords keywords = {count > 2 ? given[2] : NULL, names, given + count};
    PyObject *options[REDUCE_OPTION_COUNT] = {0};
    reduction r;
    py_call call;
    const bool ok = py_call_begin(&call, py_keywords_count(&keywords)) &&
                    py_call_add_keywords(&call, &keywords, option_names, options) &&
                    read_reduction(&r, &call, given, options) && py_call_run(&call, run_reduce, &r);
    return end_with_out(&call, ok, options[OUT]);
}

/* matvec has all of these, and matmul all but the last. */
enum { LEFT, RIGHT, PRODUCT, ALPHA, BETA, STRUCTURE, PRODUCT_PARAMETER_COUNT };

typedef struct product {
    const char *function;
    const char *const *parameters;
    int right_axes;        /* beyond the batch */
    int places[STRUCTURE]; /* among the call's operands, or -1 */
    int structure;
    const pk_sparse *sparse; /* or NULL; its values then have the place of A */
} product;

static pk_value value_of(const py_call *call, const product *p, int parameter) {
    return py_call_value(call, p->places[parameter]);
}

static int64_t count_rows(const product *p, const pk_array *left) {
    pk_sparse_info info = {.size = sizeof info};
    if (!p->sparse)
        return pk_array_extent(left, pk_array_rank(left) - 2);
    return pk_sparse_query(p->sparse, &info) == PK_OK ? info.rows : 0;
}

/* An operand of too low a rank is left for the operation to refuse. */
static pk_status create_product(py_call *call, pk_queue *queue, const product *p) {
    const pk_array *left = value_of(call, p, LEFT).array, *right = value_of(call, p, RIGHT).array;
    py_shape s;
    s.rank = 0;
    py_shape_widen(&s, left, 2);
    py_shape_widen(&s, right, p->right_axes);
    s.sizes[s.rank++] = count_rows(p, left);
    if (p->right_axes == 2)
        s.sizes[s.rank++] = pk_array_extent(right, pk_array_rank(right) - 1);
    const pk_dtype type = py_promoted_type(pk_array_dtype(left), pk_array_dtype(right));
    return create_result(call, queue, py_type_beside(type, value_of(call, p, ALPHA)), &s);
}

static pk_status multiply_into(pk_array *out, const py_call *call, pk_queue *queue, const product *p) {
    const pk_array *left = value_of(call, p, LEFT).array, *right = value_of(call, p, RIGHT).array;
    const pk_value alpha = value_of(call, p, ALPHA), beta = value_of(call, p, BETA);
    if (p->right_axes == 2)
        return pk_matmul(queue, out, left, right, PK_PARAMS(pk_matmul_params, .alpha = alpha, .beta = beta));
    const pk_matvec_params params = {sizeof params, alpha, beta, p->structure};
    return p->sparse ? pk_sparse_matvec(queue, out, p->sparse, right, &params)
                     : pk_matvec(queue, out, left, right, &params);
}

/* The batch comes first in all three, and then the rows of the left operand and any columns of the right. */
static pk_status inherit_from_factors(py_call *call, pk_queue *queue, const product *p) {
    const int batch = pk_array_rank(call->result) - p->right_axes;
    for (int side = p->sparse ? RIGHT : LEFT; side <= RIGHT; side++) {
        const pk_array *factor = value_of(call, p, side).array;
        const int own_batch = pk_array_rank(factor) - (side == LEFT ? 2 : p->right_axes);
        int axes[PK_MAX_RANK];
        for (int i = 0; i < pk_array_rank(factor); i++)
            axes[i] = i == own_batch + (side == LEFT) ? -1 : batch - own_batch + i;
        PK_TRY(py_inherit_absence(&call->result, queue, factor, axes));
    }
    return PK_OK;
}

static pk_status run_product(py_call *call, pk_queue *queue, void *state) {
    const product *p = state;
    if (p->places[PRODUCT] >= 0)
        return multiply_into(py_call_array(call, p->places[PRODUCT]), call, queue, p);
    PK_TRY(create_product(call, queue, p));
    PK_TRY(multiply_into(call->result, call, queue, p));
    return inherit_from_factors(call, queue, p);
}

/* Leaves out an option that is None. */
static bool match_product(PyObject **chosen, const product *p, PyObject *const *given, Py_ssize_t count,
                          PyObject *names) {
    if (!py_expect_arguments(p->function, count, 0, STRUCTURE))
        return false;
    for (Py_ssize_t i = 0; i < count + (names ? PyTuple_Size(names) : 0); i++) {
        int k = (int)i;
        if (i >= count && !py_read_choice("a keyword", PyTuple_GetItem(names, i - count), p->parameters, &k))
            return false;
        if (i >= count && k < count)
            return py_refuse(PK_ERROR_ARGUMENT, "%s is given twice", p->parameters[k]);
        chosen[k] = given[i] == Py_None && k > RIGHT ? NULL : given[i];
    }
    return (chosen[LEFT] && chosen[RIGHT]) ||
           py_refuse(PK_ERROR_ARGUMENT, "%s needs A and %s", p->function, p->parameters[RIGHT]);
}

static bool add_parameter(product *p, py_call *call, PyObject *const *chosen, int k) {
    bool is_sparse = false;
    if (k == LEFT && p->right_axes == 1 && !py_operand_is_sparse(chosen[k], &is_sparse))
        return false;
    if (is_sparse)
        return py_call_add_sparse(call, &p->sparse, chosen[k], chosen[RIGHT], chosen[PRODUCT]);
    return (k < ALPHA ? py_call_add_array : py_call_add)(call, p->parameters[k], chosen[k], k == PRODUCT);
}

static bool read_product(product *p, py_call *call, PyObject *const *chosen) {
    static const char *const structures[] = {"general",         "symmetric_lower", "symmetric_upper",
                                             "hermitian_lower", "hermitian_upper", NULL};
    for (int k = 0; k < STRUCTURE; k++) {
        p->places[k] = chosen[k] ? call->count : -1;
        if (chosen[k] && !add_parameter(p, call, chosen, k))
            return false;
    }
    return (chosen[PRODUCT] || py_check_no_beta(value_of(call, p, BETA))) &&
           (!chosen[STRUCTURE] || py_read_choice("structure", chosen[STRUCTURE], structures, &p->structure));
}

bool py_check_no_beta(pk_value beta) {
    return (beta.kind != PK_VALUE_ARRAY && !beta.integer && beta.real == 0 && beta.imag == 0) ||
           py_refuse(PK_ERROR_ARGUMENT, "beta scales out, which is not given");
}

static PyObject *multiply(product *p, PyObject *const *given, Py_ssize_t count, PyObject *names) {
    PyObject *chosen[PRODUCT_PARAMETER_COUNT] = {0};
    py_call call;
    const bool ok = py_call_begin(&call, STRUCTURE - 1 + PY_SPARSE_PARTS) &&
                    match_product(chosen, p, given, count, names) && read_product(p, &call, chosen) &&
                    py_call_run(&call, run_product, p);
    return end_with_out(&call, ok, chosen[PRODUCT]);
}

static PyObject *matvec(PyObject *module, PyObject *const *given, Py_ssize_t count, PyObject *names) {
    static const char *const parameters[] = {"A", "x", "out", "alpha", "beta", "structure", NULL};
    return multiply(&(product){"matvec", parameters, .right_axes = 1}, given, count, names);
}

static PyObject *matmul(PyObject *module, PyObject *const *given, Py_ssize_t count, PyObject *names) {
    static const char *const parameters[] = {"A", "B", "out", "alpha", "beta", NULL};
    return multiply(&(product){"matmul", parameters, .right_axes = 2}, given, count, names);
}

static pk_status run_assign(py_call *call, pk_queue *queue, void *state) {
    const pk_value value = call->args[1].value;
    return value.kind == PK_VALUE_ARRAY ? pk_copy(queue, py_call_array(call, 0), value.array)
                                        : pk_fill(queue, py_call_array(call, 0), value);
}

static PyObject *assign(PyObject *module, PyObject *const *given, Py_ssize_t count) {
    py_call call;
    const bool ok = py_call_begin(&call, 2) && py_expect_arguments("assign", count, 2, 2) &&
                    py_call_add_array(&call, "out", given[0], true) && py_call_add(&call, "the value", given[1], false);
    call.is_assignment = true;
    return py_call_end(&call, ok && py_call_run(&call, run_assign, NULL));
}

static pk_status run_copy(py_call *call, pk_queue *queue, void *state) {
    const int *type = state;
    PK_TRY(py_create_elementwise(&call->result, queue, *type, 1, call->args));
    PK_TRY(pk_copy(queue, call->result, py_call_array(call, 0)));
    return py_inherit_absence_of_all(&call->result, queue, 1, call->args, 0);
}

/* copy(array, type, record) */
static PyObject *copy(PyObject *module, PyObject *arguments) {
    PyObject *array, *record;
    int type;
    if (!PyArg_ParseTuple(arguments, "OiO", &array, &type, &record))
        return NULL;
    py_call call;
    const bool ok = py_call_begin(&call, 1) && py_call_add_array(&call, "the array", array, false);
    call.record = record;
    return py_call_end(&call, ok && py_call_run(&call, run_copy, &type));
}

static pk_status run_scatter_add(py_call *call, pk_queue *queue, void *state) {
    return pk_scatter_add(queue, py_call_array(call, 0), py_call_array(call, 1), NULL);
}

static PyObject *scatter_add(PyObject *module, PyObject *const *given, Py_ssize_t count) {
    py_call call;
    const bool ok = py_call_begin(&call, 2) && py_expect_arguments("scatter_add", count, 2, 2) &&
                    py_call_add_array(&call, "out", given[0], true) &&
                    py_call_add_array(&call, "values", given[1], false);
    return py_call_end(&call, ok && py_call_run(&call, run_scatter_add, NULL));
}

typedef struct creation {
    py_shape shape;
    pk_dtype type;
    const void *data;
} creation;

static pk_status run_create(py_call *call, pk_queue *queue, void *state) {
    const creation *c = state;
    return pk_array_create(&call->result, queue, c->type, c->shape.rank, c->shape.sizes, c->data);
}

/* create(shape, type, record, address, beside) is on the device of the array `beside`, unless that is None. */
static PyObject *create(PyObject *module, PyObject *arguments) {
    PyObject *sizes, *record, *address, *beside;
    int type;
    if (!PyArg_ParseTuple(arguments, "OiOO!O", &sizes, &type, &record, &PyLong_Type, &address, &beside))
        return NULL;
    creation c = {.type = (pk_dtype)type, .data = PyLong_AsVoidPtr(address)};
    py_call call;
    const bool ok = py_call_begin(&call, 1) &&
                    py_read_integers("the shape", sizes, PK_MAX_RANK, &c.shape.rank, c.shape.sizes) &&
                    (beside == Py_None || py_call_add_array(&call, "the array", beside, false));
    call.record = record;
    return py_call_end(&call, ok && py_call_run(&call, run_create, &c));
}

static pk_status run_read(py_call *call, pk_queue *queue, void *data) {
    const pk_array *array = py_call_array(call, 0);
    return pk_array_read(queue, array, data, (size_t)pk_array_count(array) * pk_dtype_size(pk_array_dtype(array)));
}

/* read(array, address) */
static PyObject *read_elements(PyObject *module, PyObject *arguments) {
    PyObject *array, *address;
    if (!PyArg_ParseTuple(arguments, "OO!", &array, &PyLong_Type, &address))
        return NULL;
    py_call call;
    const bool ok = py_call_begin(&call, 1) && py_call_add_array(&call, "the array", array, false);
    call.stays_with_data = call.needs_values = true;
    return py_call_end(&call, ok && py_call_run(&call, run_read, PyLong_AsVoidPtr(address)));
}

static PyMethodDef functions[] = {
    {"map", PY_FAST(map), METH_FASTCALL | METH_KEYWORDS,
     "map(statements, operands=None, /, *, program=None, **more_operands)\n--\n\n"
     "Runs statements of the kernel language for each element, in one kernel.\n\n"
     "    pk.map(\"z = a * x + y\", z=z, a=2.5, x=x, y=y)\n\n"
     "Operands are arrays and numbers, given by keyword or in a dict, and broadcast together. The arrays that are\n"
     "assigned to are the outputs. The statements may call the helpers of `program`."},
    {"reduce", PY_FAST(reduce), METH_FASTCALL | METH_KEYWORDS,
     "reduce(op, expression, operands=None, /, *, axis=None, init=None, out=None, keepdims=False, combine=None, "
     "program=None, **more_operands)\n--\n\n"
     "Reduces an expression over one axis, several, or all, and returns `out` or a new array.\n\n"
     "    pk.reduce(\"sum\", \"x * y\", x=x, y=y)\n\n"
     "`op` is sum, prod, min, max, argmin, argmax, any, all, or custom with an associative and commutative\n"
     "expression in a and b as `combine`. `init` counts exactly once."},
    {"matvec", PY_FAST(matvec), METH_FASTCALL | METH_KEYWORDS,
     "matvec(A, x, out=None, alpha=1, beta=0, *, structure=None)\n--\n\n"
     "out = alpha * A x + beta * out, for any views. Returns `out` or a new array.\n\n"
     "Leading axes are a batch. Alpha and beta are numbers or 0-d arrays. With a structure of symmetric_lower,\n"
     "symmetric_upper, hermitian_lower or hermitian_upper, only that triangle of A counts.\n\n"
     "A may also be a Sparse, or a sparse matrix of SciPy, which each call then copies to the device."},
    {"matmul", PY_FAST(matmul), METH_FASTCALL | METH_KEYWORDS,
     "matmul(A, B, out=None, alpha=1, beta=0)\n--\n\n"
     "out = alpha * A B + beta * out, for any views. Returns `out` or a new array.\n\n"
     "Leading axes are a batch. Alpha and beta are numbers or 0-d arrays."},
    {"scatter_add", PY_FAST(scatter_add), METH_FASTCALL,
     "scatter_add(out, values, /)\n--\n\n"
     "out += values, where `out` may name an element many times and every one counts."},
    {"compute", PY_FAST(compute), METH_FASTCALL, NULL},
    {"update", PY_FAST(update), METH_FASTCALL, NULL},
    {"copy", copy, METH_VARARGS, NULL},
    {"assign", PY_FAST(assign), METH_FASTCALL, NULL},
    {"create", create, METH_VARARGS, NULL},
    {"read", read_elements, METH_VARARGS, NULL},
    {0},
};

bool py_add_operations(PyObject *module) {
    return PyModule_AddFunctions(module, functions) == 0;
}
