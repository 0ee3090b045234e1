/* The textbook's functions on whole arrays. */
#include "core/numbers.h"
#include "core/parallel.h"
#include "data/rows.h"
#include "kernels/link.h"
#include "model/labels.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { CHUNK = 1024, COST_OF_A_VALUE = 30 /* in flops */ };

/* A function of the rows of one or two arrays of the same shape, a cache-sized chunk at a time. */
typedef struct job {
    void (*chunk)(const struct job *job, size_t first, size_t rows, const double *const x[2],
                  double *spare);
    slg_function function;
    bool relative;
    size_t inputs;
    slg_array x[2];
    const char *names[2];
    bool probabilities; /* the inputs must be from 0 to 1; otherwise only NaN is refused */
    bool elementwise;
    double *out;

    const slg_link_table *link;
    size_t rows, cols, chunk_rows, parts;
    double *buffers; /* for each part, three of `room` */
    size_t room;
    struct fault {
        const char *name;
        size_t at;
        double value;
    } faults[SLG_MAX_THREADS];
} job;

static bool is_allowed(const job *j, size_t count, const double *x)
{
    return j->probabilities ? j->link->within(count, x, 0, 1)
                            : j->link->within(count, x, -INFINITY, INFINITY);
}

static void run_part(void *context, size_t part, int worker)
{
    (void)worker;
    job *j = context;
    double *buffers = j->buffers + 3 * part * j->room;
    const slg_range range = slg_part(j->rows, j->chunk_rows, part, j->parts);
    for (size_t first = range.begin; first < range.end; first += j->chunk_rows) {
        const size_t rows = slg_min(j->chunk_rows, range.end - first);
        const double *x[2] = {NULL, NULL};
        for (size_t input = 0; input < j->inputs; input++) {
            x[input] = slg_read_rows(j->x[input], first, rows, buffers + input * j->room);
            if (is_allowed(j, rows * j->cols, x[input])) continue;
            size_t at = 0;
            while (is_allowed(j, 1, x[input] + at)) at++;
            j->faults[part] = (struct fault){j->names[input], first * j->cols + at, x[input][at]};
            return;
        }
        j->chunk(j, first, rows, x, buffers + 2 * j->room);
    }
}

static slg_status refuse(struct fault fault, size_t cols, slg_error *err)
{
    if (isnan(fault.value))
        return slg_fail(err, SLG_EINVAL, "%s holds NaN at row %zu, column %zu", fault.name,
                        fault.at / cols, fault.at % cols);
    return slg_fail(err, SLG_EINVAL,
                    "%s holds %.17g at row %zu, column %zu; a probability is from 0 to 1",
                    fault.name, fault.value, fault.at / cols, fault.at % cols);
}

static slg_status run(job *j, slg_error *err)
{
    const slg_array x = j->x[0];
    if (x.rows == 0 || x.cols == 0) return SLG_OK;
    if (j->elementwise && slg_is_packed(x)) j->x[0] = slg_vector(x.ptr, x.type, x.rows * x.cols);
    j->link = slg_link_kernels(slg_best_isa());
    j->rows = j->x[0].rows, j->cols = j->x[0].cols;
    j->chunk_rows = slg_min(j->rows, slg_max(1, CHUNK / j->cols));
    j->room = slg_round_up(j->chunk_rows * j->cols, SLG_PAD);
    j->parts = slg_min(j->rows, slg_threads_for(slg_thread_budget(0),
                                                COST_OF_A_VALUE * (double)(j->rows * j->cols)));
    slg_arena arena = {0};
    j->buffers = SLG_TAKE(&arena, double, 3 * j->parts * j->room);
    SLG_TRY(slg_arena_check(&arena, err));

    fenv_t host_environment;
    slg_hold_environment(&host_environment);
    slg_parallel((int)j->parts, j->parts, run_part, j);
    slg_status status = SLG_OK;
    for (size_t part = 0; part < j->parts && status == SLG_OK; part++)
        if (j->faults[part].name) status = refuse(j->faults[part], x.cols, err);
    slg_restore_environment(&host_environment);
    slg_arena_free(&arena);
    return status;
}

static slg_status check_out(const double *out, int64_t count, slg_error *err)
{
    return out || count == 0 ? SLG_OK : slg_fail(err, SLG_EINVAL, "out must not be NULL");
}

/* ---- Sigmoids and softmaxes ---- */

static void apply_chunk(const job *j, size_t first, size_t rows, const double *const x[2],
                        double *spare)
{
    double *out = j->out + first * j->cols;
    const bool in_place = j->function == SLG_LOG_SOFTMAX && x[0] == out;
    if (in_place) memcpy(spare, out, rows * j->cols * sizeof *out);
    j->link->apply(j->function, rows, j->cols, in_place ? spare : x[0], out);
}

slg_status slg_apply(slg_function function, slg_array x, double *out, slg_error *err)
{
    if ((unsigned)function > SLG_LOG_SOFTMAX)
        return slg_fail(err, SLG_EINVAL, "there is no function number %d", (int)function);
    SLG_TRY(slg_check_numbers(x, "x", err));
    SLG_TRY(check_out(out, x.rows * x.cols, err));
    job j = {.chunk = apply_chunk,
             .function = function,
             .inputs = 1,
             .x = {x},
             .names = {"x"},
             .probabilities = function == SLG_LOGIT || function == SLG_ODDS,
             .elementwise = function < SLG_SOFTMAX,
             .out = out};
    return run(&j, err);
}

/* ---- Cross-entropy and divergence ---- */

static void surprise_chunk(const job *j, size_t first, size_t rows, const double *const x[2],
                           double *terms)
{
    j->link->surprises(rows * j->cols, x[0], x[1], j->relative, terms);
    for (size_t i = 0; i < rows; i++) {
        double sum = 0;
        for (size_t k = 0; k < j->cols; k++) sum += terms[i * j->cols + k];
        j->out[first + i] = sum;
    }
}

static slg_status sum_surprises(slg_array p, slg_array q, bool relative, double *out,
                                slg_error *err)
{
    SLG_TRY(slg_check_numbers(p, "p", err));
    SLG_TRY(slg_check_numbers(q, "q", err));
    if (p.rows != q.rows || p.cols != q.cols || p.cols == 0)
        return slg_fail(err, SLG_EINVAL,
                        "p is %" PRId64 " x %" PRId64 " and q is %" PRId64 " x %" PRId64
                        "; they need the same shape, with a column for each class",
                        p.rows, p.cols, q.rows, q.cols);
    SLG_TRY(check_out(out, p.rows, err));
    job j = {.chunk = surprise_chunk,
             .relative = relative,
             .inputs = 2,
             .x = {p, q},
             .names = {"p", "q"},
             .probabilities = true,
             .out = out};
    return run(&j, err);
}

slg_status slg_cross_entropy(slg_array p, slg_array q, double *out, slg_error *err)
{
    return sum_surprises(p, q, false, out, err);
}

slg_status slg_kl_divergence(slg_array p, slg_array q, double *out, slg_error *err)
{
    return sum_surprises(p, q, true, out, err);
}

/* ---- One-hot ---- */

typedef struct encoding {
    slg_classes classes;
    size_t rows, parts;
    double *out;
} encoding;

static void encode_part(void *context, size_t part, int worker)
{
    (void)worker;
    const encoding *e = context;
    const size_t K = e->classes.count;
    const slg_range range = slg_part(e->rows, 1, part, e->parts);
    for (size_t i = range.begin; i < range.end; i++) {
        const int32_t label = e->classes.of_row[i];
        for (int32_t k = 0; k < (int32_t)K; k++) e->out[i * K + k] = k == label;
    }
}

slg_status slg_one_hot(slg_array labels, slg_array classes, double *out, slg_error *err)
{
    if (!classes.ptr) return slg_fail(err, SLG_EINVAL, "classes must not be NULL");
    SLG_TRY(check_out(out, labels.rows, err));
    slg_scope scope;
    slg_enter(&scope, 0);
    slg_arena arena = {0};
    encoding e = {.rows = labels.rows, .out = out};
    const slg_status status =
        slg_classes_of_labels(&e.classes, labels, classes, scope.threads, &arena, err);
    e.parts = slg_threads_for(scope.threads, 8 * (double)e.rows * (double)e.classes.count);
    if (status == SLG_OK) slg_parallel((int)e.parts, e.parts, encode_part, &e);
    slg_arena_free(&arena);
    slg_leave(&scope);
    return status;
}
