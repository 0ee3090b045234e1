/* The library's reports and models as Python's `Report`, whose numbers NumPy reads in place. */
#ifndef SLG_PYTHON_REPORT_H
#define SLG_PYTHON_REPORT_H

#include <Python.h>
#include <softlogit.h>
#include <stdbool.h>

bool add_report_type(PyObject *module);

/* These own their argument from now on. Unless `ok`, they free it and return NULL. */
PyObject *wrap_report(bool ok, slg_report *report);
PyObject *wrap_model(bool ok, slg_model *model);
PyObject *copy_report(const slg_report *source);

/* A converter for PyArg_ParseTuple's "O&", whose address is a `const slg_model **`. */
int take_model(PyObject *object, void *address);

/* An uninitialised float64 array; with `cols` 0, a vector. */
PyObject *new_array(int64_t rows, int64_t cols);

#endif
