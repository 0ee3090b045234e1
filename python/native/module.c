/* softlogit._native: a Python function for each of the library's. _native.pyi describes them. */
#include "call.h"
#include "labels.h"
#include "report.h"

#include <softlogit_io.h>

static PyObject *none_if(bool ok) { return ok ? Py_NewRef(Py_None) : NULL; }

/* ---- Fitting ---- */

static bool take_problem(call *c, PyObject *args)
{
    return PyArg_ParseTuple(args, "O&O&", take_data, c, take_options, c);
}

static PyObject *check(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c = {0};
    (void)take_problem(&c, args);
    return none_if(end_call(&c));
}

static PyObject *fit(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c = {0};
    slg_model *model = NULL;
    if (take_problem(&c, args)) (void)WITHOUT_GIL(&c, slg_fit(c.data, c.options, &model, &c.err));
    return wrap_model(end_call(&c), model);
}

static PyObject *report_on(PyObject *args, slg_status (*work)(const slg_data *, const slg_options *,
                                                              slg_report **, slg_error *))
{
    call c = {0};
    slg_report *report = NULL;
    if (take_problem(&c, args)) (void)WITHOUT_GIL(&c, work(c.data, c.options, &report, &c.err));
    return wrap_report(end_call(&c), report);
}

static PyObject *path(PyObject *Py_UNUSED(module), PyObject *args)
{
    return report_on(args, slg_path);
}

static PyObject *summary(PyObject *Py_UNUSED(module), PyObject *args)
{
    return report_on(args, slg_summary);
}

/* `rows` has each fold's training rows, and then each one's test rows. */
static void run_folds(call *c, PyObject *rows, slg_model **model)
{
    const Py_ssize_t count = PyList_Size(rows) / 2;
    slg_array *arrays = PyMem_Calloc(2 * count, sizeof *arrays);
    if (!arrays) {
        PyErr_NoMemory();
        return;
    }
    bool ok = true;
    for (Py_ssize_t i = 0; ok && i < 2 * count; i++)
        ok = borrow(c, PyList_GetItem(rows, i), &arrays[i]);
    const slg_folds folds = {.count = count,
                             .train_rows = arrays,
                             .test_rows = arrays + count,
                             .rescore = c->rescore == Py_None ? NULL : on_rescore,
                             .context = c};
    if (ok) (void)WITHOUT_GIL(c, slg_cross_validate(c->data, c->options, &folds, model, &c->err));
    PyMem_Free(arrays);
}

static PyObject *cross_validate(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c = {0};
    PyObject *rows = NULL;
    slg_model *model = NULL;
    if (PyArg_ParseTuple(args, "O&O&O!O", take_data, &c, take_options, &c, &PyList_Type, &rows,
                         &c.rescore))
        run_folds(&c, rows, &model);
    return wrap_model(end_call(&c), model);
}

/* ---- Models ---- */

static PyObject *create_model(PyObject *Py_UNUSED(module), PyObject *entries)
{
    call c = {0};
    slg_report *parts = NULL;
    slg_model *model = NULL;
    PyObject *key = NULL, *value = NULL;
    bool ok = succeeded(&c, slg_report_create(&parts, &c.err));
    for (Py_ssize_t at = 0; ok && PyDict_Next(entries, &at, &key, &value);) {
        const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
        slg_array array;
        ok = name && borrow(&c, value, &array) &&
             succeeded(&c, slg_report_set(parts, name, array, &c.err));
    }
    if (ok) (void)succeeded(&c, slg_model_create(parts, &model, &c.err));
    slg_report_free(parts);
    return wrap_model(end_call(&c), model);
}

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c = {0};
    const char *file = NULL;
    slg_model *model = NULL;
    if (PyArg_ParseTuple(args, "y", &file))
        (void)WITHOUT_GIL(&c, slg_model_load(file, &model, &c.err));
    return wrap_model(end_call(&c), model);
}

static PyObject *save(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c = {0};
    const slg_model *model = NULL;
    const char *file = NULL;
    return none_if(PyArg_ParseTuple(args, "O&y", take_model, &model, &file) &&
                   WITHOUT_GIL(&c, slg_model_save(model, file, &c.err)));
}

/* ---- Prediction ---- */

static PyObject *predict_rows(call *c, const slg_model *model, const slg_data *data,
                              slg_output output)
{
    slg_array classes = {0};
    (void)slg_report_get(slg_model_report(model), "classes", &classes, NULL);
    const int64_t K = classes.rows * classes.cols;
    const bool one_a_row = output == SLG_PREDICTIONS || (output == SLG_SCORES && K == 2);
    PyObject *result = new_array(slg_data_rows(data), one_a_row ? 0 : K);
    void *out = NULL;
    if (result && borrow_output(c, result, &out) &&
        WITHOUT_GIL(c, slg_predict_data(model, data, c->options, output, out, &c->err)))
        return result;
    Py_XDECREF(result);
    return NULL;
}

static PyObject *predict(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c = {0};
    const slg_model *model = NULL;
    int output = 0;
    PyObject *result = NULL;
    if (PyArg_ParseTuple(args, "O&O&O&i", take_model, &model, take_data, &c, take_options, &c,
                         &output))
        result = predict_rows(&c, model, c.data, (slg_output)output);
    (void)end_call(&c);
    return result;
}

/* Appends (results, flags of incomplete rows or None) for each batch. */
static bool predict_batches(call *c, const slg_model *model, slg_stream *stream, slg_output output,
                            PyObject *batches)
{
    const slg_batch *batch = NULL;
    while (WITHOUT_GIL(c, slg_stream_next(stream, &batch, &c->err)) && batch->rows > 0) {
        PyObject *pair = Py_BuildValue("Ny#", predict_rows(c, model, batch->data, output),
                                       batch->incomplete, (Py_ssize_t)batch->rows);
        const bool kept = pair && PyList_Append(batches, pair) == 0;
        Py_XDECREF(pair);
        if (!kept || PyErr_CheckSignals() < 0) break;
    }
    return !PyErr_Occurred();
}

static PyObject *predict_file(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c = {0};
    const slg_model *model = NULL;
    const char *file = NULL;
    int output = 0;
    slg_stream *stream = NULL;
    PyObject *batches = PyList_New(0), *result = NULL;
    if (batches &&
        PyArg_ParseTuple(args, "O&yO&i", take_model, &model, &file, take_options, &c, &output) &&
        WITHOUT_GIL(&c, slg_stream_open(file, NULL, slg_model_report(model), &stream, &c.err)) &&
        predict_batches(&c, model, stream, (slg_output)output, batches))
        result = Py_BuildValue("ON", batches, copy_report(slg_stream_report(stream)));
    slg_stream_free(stream);
    Py_XDECREF(batches);
    (void)end_call(&c);
    return result;
}

/* ---- LIBSVM files ---- */

static PyObject *copy_bytes(slg_array vector)
{
    const Py_ssize_t size = vector.type == SLG_I32 ? sizeof(int32_t) : sizeof(int64_t);
    return PyByteArray_FromStringAndSize(vector.ptr, vector.rows * size);
}

static PyObject *copy_design(call *c, const slg_table *table, const slg_design *design)
{
    slg_array parts[3];
    slg_design_sparse(design, parts);
    slg_report *report = NULL;
    const bool ok =
        succeeded(c, slg_report_create(&report, &c->err)) &&
        succeeded(c, slg_report_set(report, "labels", slg_table_field(table, SLG_LABELS), &c->err));
    PyObject *labels = wrap_report(ok, report);
    if (!labels) return NULL;
    return Py_BuildValue("NNNLNN", copy_bytes(parts[0]), copy_bytes(parts[1]), copy_bytes(parts[2]),
                         (long long)slg_data_cols(slg_design_data(design)), labels,
                         copy_report(slg_design_report(design)));
}

static PyObject *read_libsvm(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c = {0};
    const char *file = NULL, *base = NULL;
    PyObject *like = NULL, *result = NULL;
    const slg_model *model = NULL;
    slg_reader *reader = NULL;
    if (!PyArg_ParseTuple(args, "ysO", &file, &base, &like) ||
        (like != Py_None && !take_model(like, (void *)&model)) ||
        !succeeded(&c, slg_reader_create(&reader, &c.err)))
        return NULL;
    slg_reader_set_progress(reader, on_reading, &c);
    const slg_report *columns = model ? slg_model_report(model) : NULL;
    slg_table *table = NULL;
    slg_design *design = NULL;
    if (succeeded(&c, slg_reader_set(reader, "format", "libsvm", &c.err)) &&
        succeeded(&c, slg_reader_set(reader, "index_base", base, &c.err)) &&
        WITHOUT_GIL(&c, slg_table_read(file, reader, columns, &table, &c.err)) &&
        WITHOUT_GIL(&c, slg_table_encode(table, (slg_array){0}, (slg_array){0}, &design, &c.err)))
        result = copy_design(&c, table, design);
    slg_design_free(design);
    slg_table_free(table);
    slg_reader_free(reader);
    return result;
}

/* ---- Metrics and splits ---- */

static PyObject *judge(PyObject *args, slg_status (*work)(slg_array, slg_array, slg_array,
                                                          slg_report **, slg_error *))
{
    call c = {0};
    PyObject *given[3];
    slg_array labels, values, weights;
    slg_report *report = NULL;
    if (PyArg_ParseTuple(args, "OOO", &given[0], &given[1], &given[2]) &&
        borrow(&c, given[0], &labels) && borrow(&c, given[1], &values) &&
        borrow(&c, given[2], &weights))
        (void)WITHOUT_GIL(&c, work(labels, values, weights, &report, &c.err));
    return wrap_report(end_call(&c), report);
}

static PyObject *metrics(PyObject *Py_UNUSED(module), PyObject *args)
{
    return judge(args, slg_metrics);
}

static PyObject *roc_curve(PyObject *Py_UNUSED(module), PyObject *args)
{
    return judge(args, slg_roc_curve);
}

static PyObject *split(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c = {0};
    long long rows = 0, test_rows = 0;
    unsigned seed = 0;
    PyObject *given[2];
    slg_array strata;
    void *order = NULL;
    if (PyArg_ParseTuple(args, "LLIOO", &rows, &test_rows, &seed, &given[0], &given[1]) &&
        borrow(&c, given[0], &strata) && borrow_output(&c, given[1], &order))
        (void)WITHOUT_GIL(&c, slg_split(rows, test_rows, seed, strata, order, &c.err));
    return none_if(end_call(&c));
}

/* ---- Building blocks ---- */

static PyObject *apply(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c = {0};
    int function = 0;
    PyObject *given[2];
    slg_array x;
    void *out = NULL;
    if (PyArg_ParseTuple(args, "iOO", &function, &given[0], &given[1]) &&
        borrow(&c, given[0], &x) && borrow_output(&c, given[1], &out))
        (void)WITHOUT_GIL(&c, slg_apply((slg_function)function, x, out, &c.err));
    return none_if(end_call(&c));
}

static PyObject *combine(PyObject *args,
                         slg_status (*work)(slg_array, slg_array, double *, slg_error *))
{
    call c = {0};
    PyObject *given[3];
    slg_array a, b;
    void *out = NULL;
    if (PyArg_ParseTuple(args, "OOO", &given[0], &given[1], &given[2]) &&
        borrow(&c, given[0], &a) && borrow(&c, given[1], &b) && borrow_output(&c, given[2], &out))
        (void)WITHOUT_GIL(&c, work(a, b, out, &c.err));
    return none_if(end_call(&c));
}

static PyObject *one_hot(PyObject *Py_UNUSED(module), PyObject *args)
{
    return combine(args, slg_one_hot);
}

static PyObject *cross_entropy(PyObject *Py_UNUSED(module), PyObject *args)
{
    return combine(args, slg_cross_entropy);
}

static PyObject *kl_divergence(PyObject *Py_UNUSED(module), PyObject *args)
{
    return combine(args, slg_kl_divergence);
}

static PyObject *cost_and_gradient(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c = {0};
    PyObject *given[2];
    slg_array theta;
    void *gradient = NULL;
    double cost = 0;
    if (PyArg_ParseTuple(args, "O&O&OO", take_data, &c, take_options, &c, &given[0], &given[1]) &&
        borrow(&c, given[0], &theta) && borrow_output(&c, given[1], &gradient))
        (void)WITHOUT_GIL(&c,
                          slg_cost_and_gradient(c.data, c.options, theta, &cost, gradient, &c.err));
    return end_call(&c) ? PyFloat_FromDouble(cost) : NULL;
}

static PyObject *hessian_product(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c = {0};
    PyObject *given[3];
    slg_array theta, v;
    void *product = NULL;
    if (PyArg_ParseTuple(args, "O&O&OOO", take_data, &c, take_options, &c, &given[0], &given[1],
                         &given[2]) &&
        borrow(&c, given[0], &theta) && borrow(&c, given[1], &v) &&
        borrow_output(&c, given[2], &product))
        (void)WITHOUT_GIL(&c, slg_hessian_product(c.data, c.options, theta, v, product, &c.err));
    return none_if(end_call(&c));
}

/* ---- The rest ---- */

static PyObject *info(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    call c = {0};
    slg_report *report = NULL;
    const bool ok = succeeded(&c, slg_info(&report, &c.err));
    return wrap_report(ok, report);
}

static PyObject *option_at(PyObject *Py_UNUSED(module), PyObject *args)
{
    long long index = 0;
    if (!PyArg_ParseTuple(args, "L", &index)) return NULL;
    const slg_option_info *row = slg_option_at(index);
    if (!row) Py_RETURN_NONE;
    return Py_BuildValue("ssss", row->name, row->group, row->kind, row->initial);
}

static bool add_constants(PyObject *module)
{
#define ADD(name) (PyModule_AddIntConstant(module, #name, SLG_##name) == 0)
    return ADD(SCORES) && ADD(PROBABILITIES) && ADD(LOG_PROBABILITIES) && ADD(PREDICTIONS) &&
           ADD(SIGMOID) && ADD(LOG_SIGMOID) && ADD(LOGIT) && ADD(ODDS) && ADD(SOFTMAX) &&
           ADD(LOG_SOFTMAX);
}

PyMODINIT_FUNC PyInit__native(void)
{
    static PyMethodDef functions[] = {{"apply", apply, METH_VARARGS, NULL},
                                      {"are_plain_labels", are_plain_labels, METH_O, NULL},
                                      {"check", check, METH_VARARGS, NULL},
                                      {"cost_and_gradient", cost_and_gradient, METH_VARARGS, NULL},
                                      {"create_model", create_model, METH_O, NULL},
                                      {"cross_entropy", cross_entropy, METH_VARARGS, NULL},
                                      {"cross_validate", cross_validate, METH_VARARGS, NULL},
                                      {"fit", fit, METH_VARARGS, NULL},
                                      {"group_labels", group_labels, METH_VARARGS, NULL},
                                      {"hessian_product", hessian_product, METH_VARARGS, NULL},
                                      {"info", info, METH_NOARGS, NULL},
                                      {"kl_divergence", kl_divergence, METH_VARARGS, NULL},
                                      {"load", load, METH_VARARGS, NULL},
                                      {"metrics", metrics, METH_VARARGS, NULL},
                                      {"one_hot", one_hot, METH_VARARGS, NULL},
                                      {"option_at", option_at, METH_VARARGS, NULL},
                                      {"path", path, METH_VARARGS, NULL},
                                      {"predict", predict, METH_VARARGS, NULL},
                                      {"predict_file", predict_file, METH_VARARGS, NULL},
                                      {"read_libsvm", read_libsvm, METH_VARARGS, NULL},
                                      {"roc_curve", roc_curve, METH_VARARGS, NULL},
                                      {"save", save, METH_VARARGS, NULL},
                                      {"split", split, METH_VARARGS, NULL},
                                      {"summary", summary, METH_VARARGS, NULL},
                                      {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "softlogit._native",
                                     .m_size = -1, .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && !(add_report_type(module) && add_constants(module))) Py_CLEAR(module);
    return module;
}
