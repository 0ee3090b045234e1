#include "report.h"

typedef struct report_object {
    PyObject base;
    const slg_report *entries;
    slg_report *report; /* one of these two owns the entries */
    slg_model *model;
} report_object;

/* The base of an array that lives in a report, which it keeps alive. */
typedef struct memory_object {
    PyObject base;
    PyObject *owner;
    slg_array entry;
} memory_object;

static PyObject *ndarray;
static PyTypeObject *report_type, *memory_type;

static void free_object(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static void free_memory(PyObject *self)
{
    Py_DECREF(((memory_object *)self)->owner);
    free_object(self);
}

static void free_report(PyObject *self)
{
    slg_report_free(((report_object *)self)->report);
    slg_model_free(((report_object *)self)->model);
    free_object(self);
}

static int lend_memory(PyObject *self, Py_buffer *view, int flags)
{
    const slg_array entry = ((memory_object *)self)->entry;
    const Py_ssize_t bytes = entry.rows * entry.cols * (Py_ssize_t)sizeof(double);
    return PyBuffer_FillInfo(view, self, (void *)entry.ptr, bytes, 0, flags);
}

/* ---- Making reports ---- */

static PyObject *wrap(bool ok, slg_report *report, slg_model *model)
{
    report_object *self = ok ? PyObject_New(report_object, report_type) : NULL;
    if (!self) {
        slg_report_free(report);
        slg_model_free(model);
        return NULL;
    }
    self->entries = model ? slg_model_report(model) : report;
    self->report = report;
    self->model = model;
    return &self->base;
}

PyObject *wrap_report(bool ok, slg_report *report) { return wrap(ok, report, NULL); }

PyObject *wrap_model(bool ok, slg_model *model) { return wrap(ok, NULL, model); }

PyObject *copy_report(const slg_report *source)
{
    slg_report *copy = NULL;
    bool ok = slg_report_create(&copy, NULL) == SLG_OK;
    for (int64_t i = 0; ok && slg_report_name(source, i); i++) {
        const char *name = slg_report_name(source, i);
        slg_array entry;
        ok = slg_report_get(source, name, &entry, NULL) == SLG_OK &&
             slg_report_set(copy, name, entry, NULL) == SLG_OK;
    }
    if (!ok) PyErr_NoMemory();
    return wrap_report(ok, copy);
}

int take_model(PyObject *object, void *address)
{
    const slg_model *model =
        Py_TYPE(object) == report_type ? ((report_object *)object)->model : NULL;
    if (!model) PyErr_SetString(PyExc_TypeError, "expected the report of a model");
    *(const slg_model **)address = model;
    return model != NULL;
}

/* ---- Entries as arrays ---- */

static PyObject *array_in(PyObject *memory, long long rows, long long cols)
{
    if (cols == 0) return PyObject_CallFunction(ndarray, "LOO", rows, Py_None, memory);
    return PyObject_CallFunction(ndarray, "(LL)OO", rows, cols, Py_None, memory);
}

PyObject *new_array(int64_t rows, int64_t cols) { return array_in(Py_None, rows, cols); }

static PyObject *copy_texts(slg_array entry)
{
    const char *const *texts = (const char *const *)entry.ptr;
    const Py_ssize_t count = entry.rows * entry.cols;
    PyObject *array = PyObject_CallFunction(ndarray, "ns", count, "O");
    for (Py_ssize_t i = 0; array && i < count; i++) {
        PyObject *text = PyUnicode_FromString(texts[i]);
        if (!text || PySequence_SetItem(array, i, text) < 0) Py_CLEAR(array);
        Py_XDECREF(text);
    }
    return array;
}

static const slg_report *entries_of(PyObject *self) { return ((report_object *)self)->entries; }

static PyObject *get_entry(PyObject *self, PyObject *key, bool flat)
{
    const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
    slg_array entry;
    if (!name) return NULL;
    if (slg_report_get(entries_of(self), name, &entry, NULL) != SLG_OK) {
        if (flat) return new_array(0, 0);
        PyErr_SetObject(PyExc_KeyError, key);
        return NULL;
    }
    if (entry.type == SLG_TEXT) return copy_texts(entry);
    memory_object *memory = PyObject_New(memory_object, memory_type);
    if (!memory) return NULL;
    memory->owner = Py_NewRef(self);
    memory->entry = entry;
    PyObject *array = flat || entry.cols == 0 ? array_in(&memory->base, entry.rows * entry.cols, 0)
                                              : array_in(&memory->base, entry.rows, entry.cols);
    Py_DECREF(memory);
    return array;
}

/* ---- Methods ---- */

static PyObject *get_matrix(PyObject *self, PyObject *key) { return get_entry(self, key, false); }

static PyObject *get_vector(PyObject *self, PyObject *key) { return get_entry(self, key, true); }

static PyObject *get_number(PyObject *self, PyObject *key)
{
    const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
    return name ? PyFloat_FromDouble(slg_report_number(entries_of(self), name)) : NULL;
}

static PyObject *get_text(PyObject *self, PyObject *key)
{
    const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
    if (!name) return NULL;
    const char *text = slg_report_text(entries_of(self), name);
    return PyUnicode_FromString(text ? text : "");
}

static int contains(PyObject *self, PyObject *key)
{
    const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
    slg_array entry;
    return name ? slg_report_get(entries_of(self), name, &entry, NULL) == SLG_OK : -1;
}

static PyObject *list_keys(PyObject *self, PyObject *Py_UNUSED(none))
{
    PyObject *keys = PyList_New(0);
    for (int64_t i = 0; keys && slg_report_name(entries_of(self), i); i++) {
        PyObject *key = PyUnicode_FromString(slg_report_name(entries_of(self), i));
        if (!key || PyList_Append(keys, key) < 0) Py_CLEAR(keys);
        Py_XDECREF(key);
    }
    return keys;
}

static PyTypeObject *make_type(const char *name, int size, PyType_Slot *slots)
{
    PyType_Spec spec = {name, size, 0, Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    return (PyTypeObject *)PyType_FromSpec(&spec);
}

bool add_report_type(PyObject *module)
{
    static PyMethodDef methods[] = {{"vector", get_vector, METH_O, NULL},
                                    {"number", get_number, METH_O, NULL},
                                    {"text", get_text, METH_O, NULL},
                                    {"keys", list_keys, METH_NOARGS, NULL},
                                    {0}};
    PyType_Slot report_slots[] = {{Py_tp_dealloc, free_report},
                                  {Py_tp_methods, methods},
                                  {Py_mp_subscript, get_matrix},
                                  {Py_sq_contains, contains},
                                  {0}};
    PyType_Slot memory_slots[] = {
        {Py_tp_dealloc, free_memory}, {Py_bf_getbuffer, lend_memory}, {0}};

    PyObject *numpy = PyImport_ImportModule("numpy");
    ndarray = numpy ? PyObject_GetAttrString(numpy, "ndarray") : NULL;
    Py_XDECREF(numpy);
    if (!ndarray) return false;
    memory_type = make_type("softlogit._native.Memory", sizeof(memory_object), memory_slots);
    if (!memory_type) return false;
    report_type = make_type("softlogit._native.Report", sizeof(report_object), report_slots);
    return report_type && PyModule_AddType(module, report_type) == 0;
}
