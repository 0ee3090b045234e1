/* Python's buffers, tuples and dictionaries as the library's arrays, data and options. */
#include "call.h"
#include "report.h"

#include <string.h>

typedef struct loan {
    struct loan *next;
    Py_buffer view;
    const char *texts[];
} loan;

static loan *add_loan(call *c, size_t texts)
{
    loan *added = PyMem_Calloc(1, sizeof *added + texts * sizeof *added->texts);
    if (!added) {
        PyErr_NoMemory();
        return NULL;
    }
    added->next = c->loans;
    c->loans = added;
    return added;
}

bool end_call(call *c)
{
    slg_data_free(c->data);
    slg_options_free(c->options);
    for (loan *next = NULL; c->loans; c->loans = next) {
        next = c->loans->next;
        PyBuffer_Release(&c->loans->view);
        PyMem_Free(c->loans);
    }
    return !PyErr_Occurred();
}

static bool borrow_texts(call *c, PyObject *tuple, slg_array *array)
{
    const Py_ssize_t count = PyTuple_Size(tuple);
    loan *held = add_loan(c, count);
    if (!held) return false;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "s", &held->texts[i])) return false;
    *array = slg_vector((const void *)held->texts, SLG_TEXT, count);
    return true;
}

/* NumPy gives a one-letter format only to aligned numbers in the machine's byte order. */
static bool read_type(const Py_buffer *view, slg_type *type)
{
    const char *format = view->format + (view->format[0] == '@');
    if (view->ndim > 2 || strlen(format) != 1 || !strchr("dfilq", format[0])) {
        PyErr_Format(PyExc_TypeError, "cannot read %d dimensions of '%s'", view->ndim, format);
        return false;
    }
    if (strchr("df", format[0])) *type = view->itemsize == 8 ? SLG_F64 : SLG_F32;
    else *type = view->itemsize == 8 ? SLG_I64 : SLG_I32;
    return true;
}

bool borrow(call *c, PyObject *object, slg_array *array)
{
    *array = (slg_array){0};
    if (object == Py_None) return true;
    if (PyTuple_CheckExact(object)) return borrow_texts(c, object, array);
    loan *held = add_loan(c, 0);
    if (!held || PyObject_GetBuffer(object, &held->view, PyBUF_RECORDS_RO) < 0) return false;
    const Py_buffer *view = &held->view;
    *array = slg_vector(view->buf, SLG_F64, 1);
    if (view->ndim > 0) {
        array->rows = view->shape[0];
        array->row_stride = view->strides[0] / view->itemsize;
    }
    if (view->ndim > 1) {
        array->cols = view->shape[1];
        array->col_stride = view->strides[1] / view->itemsize;
    }
    return read_type(view, &array->type);
}

bool borrow_output(call *c, PyObject *object, void **values)
{
    loan *held = add_loan(c, 0);
    if (!held || PyObject_GetBuffer(object, &held->view, PyBUF_WRITABLE) < 0) return false;
    *values = held->view.buf;
    return true;
}

static bool take_matrix(call *c, PyObject *X)
{
    slg_array parts[3];
    if (!PyTuple_CheckExact(X))
        return borrow(c, X, parts) && succeeded(c, slg_data_dense(parts[0], &c->data, &c->err));
    int by_column = 0;
    long long rows = 0, cols = 0;
    PyObject *starts = NULL, *indices = NULL, *values = NULL;
    return PyArg_ParseTuple(X, "pLLOOO", &by_column, &rows, &cols, &starts, &indices, &values) &&
           borrow(c, starts, &parts[0]) && borrow(c, indices, &parts[1]) &&
           borrow(c, values, &parts[2]) &&
           WITHOUT_GIL(c, slg_data_sparse(by_column ? SLG_CSC : SLG_CSR, rows, cols, parts[0],
                                          parts[1], parts[2], &c->data, &c->err));
}

int take_data(PyObject *data, void *address)
{
    static const slg_field fields[] = {SLG_CLASSES, SLG_LABELS, SLG_TARGETS, SLG_WEIGHTS,
                                       SLG_OFFSETS};
    call *c = address;
    PyObject *X = PyTuple_GetItem(data, 0);
    if (!X || !take_matrix(c, X)) return 0;
    for (Py_ssize_t i = 0; i < (Py_ssize_t)(sizeof fields / sizeof *fields); i++) {
        PyObject *value = PyTuple_GetItem(data, 1 + i);
        slg_array array;
        if (!value || !borrow(c, value, &array)) return 0;
        if (array.ptr && !succeeded(c, slg_data_set(c->data, fields[i], array, &c->err))) return 0;
    }
    return 1;
}

static bool set_option(call *c, const char *name, PyObject *value)
{
    if (PyFloat_Check(value) || PyLong_Check(value)) {
        const double number = PyFloat_AsDouble(value);
        return !PyErr_Occurred() &&
               succeeded(c, slg_options_set_number(c->options, name, number, &c->err));
    }
    if (PyUnicode_Check(value)) {
        const char *text = NULL;
        return PyArg_Parse(value, "s", &text) &&
               succeeded(c, slg_options_set(c->options, name, text, &c->err));
    }
    slg_array array;
    return borrow(c, value, &array) &&
           succeeded(c, slg_options_set_array(c->options, name, array, &c->err));
}

static bool take_ranks(call *c, PyObject *ranks)
{
    int rank = 0, size = 0;
    if (!PyArg_ParseTuple(ranks, "Oii", &c->sum, &rank, &size)) return false;
    slg_options_set_ranks(c->options, on_sum, c, rank, size);
    return true;
}

int take_options(PyObject *options, void *address)
{
    call *c = address;
    if (options == Py_None) return 1;
    PyObject *settings = NULL, *start = NULL, *progress = NULL, *ranks = NULL;
    if (!PyArg_ParseTuple(options, "O!OOO", &PyDict_Type, &settings, &start, &progress, &ranks) ||
        !succeeded(c, slg_options_create(&c->options, &c->err)))
        return 0;

    PyObject *key = NULL, *value = NULL;
    for (Py_ssize_t at = 0; PyDict_Next(settings, &at, &key, &value);) {
        const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
        if (!name || !set_option(c, name, value)) return 0;
    }
    const slg_model *model = NULL;
    if (start != Py_None && !take_model(start, (void *)&model)) return 0;
    slg_options_set_start(c->options, model);
    c->progress = progress == Py_None ? NULL : progress;
    slg_options_set_progress(c->options, on_progress, c);
    return ranks == Py_None || take_ranks(c, ranks);
}
