/* Quick looks at the labels of a fit, which _native.pyi describes. */
#ifndef SLG_PYTHON_LABELS_H
#define SLG_PYTHON_LABELS_H

#include <Python.h>

PyObject *are_plain_labels(PyObject *module, PyObject *labels);
PyObject *group_labels(PyObject *module, PyObject *args);

#endif
