/* One call from Python into the library: its arguments, its callbacks and its errors.
 * A function here that returns false or 0 has set a Python exception. */
#ifndef SLG_PYTHON_CALL_H
#define SLG_PYTHON_CALL_H

#include <Python.h>
#include <softlogit.h>
#include <stdbool.h>

/* Start from {0}, and finish with end_call. */
typedef struct call {
    slg_data *data;
    slg_options *options;
    slg_error err;
    struct loan *loans;
    PyThreadState *thread; /* while the GIL is released */
    PyObject *progress, *sum, *rescore;
    double signals_due;
    struct {
        PyObject *type, *value, *traceback;
    } raised; /* by a callback */
} call;

/* ---- Arguments (arguments.c), whose shapes _native.pyi gives ---- */

/* Describes an array of numbers, a tuple of str, or None, until the call ends. */
bool borrow(call *c, PyObject *object, slg_array *array);
/* The same for a contiguous array that the library will fill. */
bool borrow_output(call *c, PyObject *object, void **values);
/* Converters for PyArg_ParseTuple's "O&", whose address is the call. */
int take_data(PyObject *data, void *address);
int take_options(PyObject *options, void *address);
/* Frees what the call holds. False if it failed. */
bool end_call(call *c);

/* ---- Running (call.c) ---- */

/* Raises the exception that goes with `status`, unless that is SLG_OK. */
bool succeeded(const call *c, slg_status status);
void release_gil(call *c);
/* Raises what a callback raised, or else what goes with `status`. */
bool regain_gil(call *c, slg_status status);
#define WITHOUT_GIL(c, work) (release_gil(c), regain_gil((c), (work)))

/* The library's callbacks, with the call as their context. */
int on_progress(void *context, const slg_progress *progress);
int on_reading(void *context, int64_t bytes, int64_t total);
int on_sum(void *context, double *buffer, size_t count);
int on_rescore(void *context, slg_report *results);

#endif
