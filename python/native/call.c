/* Running the library without the GIL, and taking it back for callbacks. */
#include "call.h"

#include "report.h"

#include <time.h>

/* Taking the GIL from a busy thread costs 5 ms, too much for every iteration. */
static const double SECONDS_BETWEEN_SIGNAL_CHECKS = 0.1;

bool succeeded(const call *c, slg_status status)
{
    if (status == SLG_OK) return true;
    PyObject *type = PyExc_RuntimeError;
    if (status == SLG_EINVAL || status == SLG_EOPTION) type = PyExc_ValueError;
    if (status == SLG_ENOMEM) type = PyExc_MemoryError;
    if (status == SLG_EIO) type = PyExc_OSError;
    PyErr_Format(type, "%s", c->err.message); /* this form accepts a character cut in two */
    return false;
}

void release_gil(call *c) { c->thread = PyEval_SaveThread(); }

bool regain_gil(call *c, slg_status status)
{
    PyEval_RestoreThread(c->thread);
    if (!c->raised.type) return succeeded(c, status);
    PyErr_Restore(c->raised.type, c->raised.value, c->raised.traceback);
    c->raised.type = NULL;
    return false;
}

/* Sets the first exception aside, since ranks go on summing until all have heard of the stop. */
static bool leave_callback(call *c, PyObject *result)
{
    Py_XDECREF(result);
    const bool failed = PyErr_Occurred() != NULL;
    if (failed && c->raised.type) PyErr_Clear();
    else if (failed) PyErr_Fetch(&c->raised.type, &c->raised.value, &c->raised.traceback);
    release_gil(c);
    return failed;
}

static bool signals_are_due(call *c)
{
    struct timespec clock = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &clock);
    const double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    if (now < c->signals_due) return false;
    const bool first = c->signals_due == 0;
    c->signals_due = now + SECONDS_BETWEEN_SIGNAL_CHECKS;
    return !first;
}

int on_progress(void *context, const slg_progress *progress)
{
    call *c = context;
    if (c->raised.type) return 1;
    if (!c->progress && !signals_are_due(c)) return 0;
    PyEval_RestoreThread(c->thread);
    PyObject *result = NULL;
    if (PyErr_CheckSignals() == 0 && c->progress && progress)
        result = PyObject_CallFunction(
            c->progress, "sLdddd", progress->solver, (long long)progress->iteration,
            progress->objective, progress->gradient_norm, progress->passes, progress->seconds);
    return leave_callback(c, result);
}

int on_reading(void *context, int64_t Py_UNUSED(bytes), int64_t Py_UNUSED(total))
{
    return on_progress(context, NULL);
}

int on_sum(void *context, double *buffer, size_t count)
{
    call *c = context;
    PyEval_RestoreThread(c->thread);
    const Py_ssize_t bytes = (Py_ssize_t)(count * sizeof *buffer);
    PyObject *view = PyMemoryView_FromMemory((char *)buffer, bytes, PyBUF_WRITE);
    return leave_callback(c, PyObject_CallFunction(c->sum, "N", view));
}

int on_rescore(void *context, slg_report *results)
{
    call *c = context;
    PyEval_RestoreThread(c->thread);
    PyObject *scores = PyObject_CallFunction(c->rescore, "N", copy_report(results));
    slg_array array;
    if (scores && borrow(c, scores, &array))
        (void)succeeded(c, slg_report_set(results, "cv_scores", array, &c->err));
    return leave_callback(c, scores);
}
