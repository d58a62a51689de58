#include "program.h"

#include "call.h"
#include "core/runtime/launch.h"
#include "structs.h"

enum { MAX_USES = 256, MAX_DIMENSIONS = 3, MAX_CHOICE_VALUES = 3 * 1024 };

typedef struct py_program {
    PyObject ob_base;
    pk_program *handle;
} py_program;

static PyTypeObject *program_type;

bool py_read_program(PyObject *object, const pk_program **program) {
    *program = NULL;
    if (!object || object == Py_None)
        return true;
    if (!PyObject_TypeCheck(object, program_type))
        return py_refuse_type("program", object, "a Program");
    *program = ((py_program *)object)->handle;
    return true;
}

static PyObject *program_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    pk_program *uses[MAX_USES], *handle;
    pk_program_params params = {.size = sizeof params, .uses = uses};
    PyObject *text, *used;
    if (!PyArg_ParseTuple(arguments, "OzO!", &text, &params.name, &PyTuple_Type, &used))
        return NULL;
    const char *source = py_read_text("source", text);
    params.use_count = PyTuple_Size(used);
    bool ok = source && (params.use_count <= MAX_USES ||
                         py_refuse(PK_ERROR_LIMIT, "a program may use %d others at most", MAX_USES));
    for (int i = 0; ok && i < params.use_count; i++)
        ok = py_read_program(PyTuple_GetItem(used, i), (const pk_program **)&uses[i]);
    if (!ok)
        return NULL;
    pk_status status;
    PY_WITHOUT_GIL(status = pk_program_create(&handle, source, &params));
    py_program *program = py_succeeded(status) ? (py_program *)PyType_GenericAlloc(type, 0) : NULL;
    if (program)
        program->handle = handle;
    else
        pk_program_release(handle);
    return (PyObject *)program;
}

static void program_dealloc(PyObject *program) {
    pk_program_release(((py_program *)program)->handle);
    py_free_object(program);
}

static PyObject *kernel_names(PyObject *module, PyObject *object) {
    const pk_program *program;
    PyObject *names = py_read_program(object, &program) ? PyTuple_New(pk_program_kernel_count(program)) : NULL;
    for (int i = 0; names && i < pk_program_kernel_count(program); i++) {
        pk_kernel_info info = {.size = sizeof info};
        PyObject *name = py_succeeded(pk_program_kernel(program, i, &info)) ? PyUnicode_FromString(info.name) : NULL;
        if (!name || PyTuple_SetItem(names, i, name) != 0)
            Py_CLEAR(names);
    }
    return names;
}

typedef struct launch {
    const pk_program *program;
    const char *kernel;
    int rank;
    int64_t range[MAX_DIMENSIONS];
    pk_launch_params params;
    pk_choice choices[PK_MAX_CHOICES];
    int64_t *values; /* of the choices */
    bool has_structs;
} launch;

/* Arguments by position come first, in the order of the parameters. NULL if the call has none for this one. */
static py_operand *operand_for(py_call *call, int position, const pk_parameter_info *parameter) {
    for (int i = 0; i < call->count; i++)
        if (call->args[i].name ? strcmp(call->args[i].name, parameter->name) == 0 : i == position)
            return &call->operands[i];
    return NULL;
}

static pk_status find_launch_writes(py_call *call, pk_queue *queue, void *state) {
    const launch *l = state;
    pk_parameter_info info = {.size = sizeof info};
    for (int i = 0; i < call->count; i++)
        call->operands[i].is_written = false;
    for (int k = 0; pk_program_parameter(l->program, l->kernel, k, &info) == PK_OK; k++) {
        py_operand *operand = operand_for(call, k, &info);
        if (operand) {
            operand->is_written = info.is_written;
            operand->label = info.name;
        }
    }
    return PK_OK;
}

static pk_status compare_structs(py_call *call, const launch *l, const pk_text *structs) {
    pk_parameter_info info = {.size = sizeof info};
    for (int k = 0; pk_program_parameter(l->program, l->kernel, k, &info) == PK_OK; k++) {
        const py_operand *operand = operand_for(call, k, &info);
        for (size_t at = 0; operand && operand->layout && at < structs->length;) {
            const char *name = structs->data + at, *declared = name + strlen(name) + 1;
            if (strcmp(name, info.name) == 0)
                PK_TRY(py_check_members(name, operand->layout_text, declared));
            at += strlen(name) + strlen(declared) + 2;
        }
    }
    return PK_OK;
}

static pk_status check_structs(py_call *call, pk_queue *queue, const launch *l) {
    pk_text structs = {0};
    pk_status status = pk_launch_structs(queue, l->program, l->kernel, l->rank, l->range, call->count, call->args,
                                         &l->params, &structs);
    if (status == PK_OK)
        status = compare_structs(call, l, &structs);
    pk_text_free(&structs);
    return status;
}

static pk_status run_launch(py_call *call, pk_queue *queue, void *state) {
    const launch *l = state;
    if (l->has_structs)
        PK_TRY(check_structs(call, queue, l));
    return pk_launch(queue, l->program, l->kernel, l->rank, l->range, call->count, call->args, &l->params);
}

static bool read_layouts(launch *l, py_call *call) {
    for (py_operand *operand = call->operands; operand < call->operands + call->count; operand++) {
        if (!operand->dtype)
            continue;
        operand->layout = PyObject_CallFunctionObjArgs(py_layer.layout_of, operand->dtype, NULL);
        operand->layout_text = operand->layout ? PyUnicode_AsUTF8AndSize(operand->layout, NULL) : NULL;
        if (!operand->layout_text)
            return false;
        l->has_structs = true;
    }
    return true;
}

/* Each value is an integer, or under "group" one for each dimension. */
static bool read_choice(pk_choice *choice, int64_t *values, PyObject *name, PyObject *given) {
    *choice = (pk_choice){.name = py_read_text("a name in tune", name), .values = values};
    if (!choice->name)
        return false;
    if (!PyTuple_Check(given) && !PyList_Check(given))
        return py_refuse_type(choice->name, given, "a list of the values to try");
    PyObject *items = PySequence_Tuple(given);
    const int width = strcmp(choice->name, "group") == 0 ? MAX_DIMENSIONS : 1;
    bool ok = items && (PyTuple_Size(items) * width <= MAX_CHOICE_VALUES ||
                        py_refuse(PK_ERROR_LIMIT, "%s has too many values to try", choice->name));
    for (Py_ssize_t i = 0; ok && i < PyTuple_Size(items); i++) {
        int count;
        ok = py_read_integers(choice->name, PyTuple_GetItem(items, i), width, &count, values + choice->count);
        choice->count += count;
    }
    Py_XDECREF(items);
    return ok;
}

static bool read_choices(launch *l, PyObject *tune) {
    if (PyDict_Size(tune) > PK_MAX_CHOICES)
        return py_refuse(PK_ERROR_LIMIT, "tune has %zd names, but the limit is %d", PyDict_Size(tune), PK_MAX_CHOICES);
    l->values = PyMem_Malloc(sizeof(int64_t) * PK_MAX_CHOICES * MAX_CHOICE_VALUES);
    if (!l->values)
        return PyErr_NoMemory();
    l->params.choices = l->choices;
    PyObject *name, *given;
    for (Py_ssize_t position = 0; PyDict_Next(tune, &position, &name, &given); l->params.choice_count++)
        if (!read_choice(&l->choices[l->params.choice_count], l->values + l->params.choice_count * MAX_CHOICE_VALUES,
                         name, given))
            return false;
    return true;
}

enum { RANGE, GROUP, TUNE, OPTION_COUNT };

static bool read_range(launch *l, PyObject *const *options) {
    if (!options[RANGE])
        return py_refuse(PK_ERROR_ARGUMENT, "the kernel %s needs a range, such as range=n or range=(m, n)", l->kernel);
    int count;
    return py_read_integers("range", options[RANGE], MAX_DIMENSIONS, &l->rank, l->range) &&
           (!options[GROUP] || py_read_integers("group", options[GROUP], MAX_DIMENSIONS, &count, l->params.group));
}

/* launch(program, kernel, *arguments, [dict], **keywords) */
static PyObject *launch_kernel(PyObject *module, PyObject *const *given, Py_ssize_t count, PyObject *names) {
    static const char *const option_names[] = {"range", "group", "tune", NULL};
    if (!py_expect_arguments("launch", count, 2, INT_MAX))
        return NULL;
    const py_keywords keywords = {PyDict_Check(given[count - 1]) ? given[count - 1] : NULL, names, given + count};
    const Py_ssize_t positional = count - (keywords.dict != NULL);
    PyObject *options[OPTION_COUNT] = {0}, *tune = NULL;
    launch l = {.kernel = py_read_text("kernel", given[1]), .params.size = sizeof l.params};
    if (!l.kernel || !py_read_program(given[0], &l.program))
        return NULL;

    py_call call;
    bool ok = py_call_begin(&call, positional + py_keywords_count(&keywords));
    call.is_for_kernel = true;
    call.find_writes = find_launch_writes;
    for (Py_ssize_t i = 2; ok && i < positional; i++)
        ok = py_call_add(&call, NULL, given[i], true);
    ok = ok && py_call_add_keywords(&call, &keywords, option_names, options) && read_range(&l, options) &&
         read_layouts(&l, &call);
    if (ok && options[TUNE]) {
        if (PyDict_Check(options[TUNE]) || py_refuse_type("tune", options[TUNE], "a dict"))
            tune = PyDict_Copy(options[TUNE]); /* which keeps the names */
        ok = tune && read_choices(&l, tune);
    }
    PyObject *result = py_call_end(&call, ok && py_call_run(&call, run_launch, &l));
    Py_XDECREF(tune);
    PyMem_Free(l.values);
    return result;
}

static PyType_Slot slots[] = {PY_SLOT(Py_tp_new, program_new), PY_SLOT(Py_tp_dealloc, program_dealloc), {0}};

static PyType_Spec spec = {"polykern._core.Program", sizeof(py_program), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                           slots};

static PyMethodDef functions[] = {
    {"kernel_names", kernel_names, METH_O, NULL},
    {"launch", PY_FAST(launch_kernel), METH_FASTCALL | METH_KEYWORDS, NULL},
    {0},
};

bool py_add_programs(PyObject *module) {
    program_type = py_add_class(module, &spec);
    return program_type && PyModule_AddFunctions(module, functions) == 0;
}
