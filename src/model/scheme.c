#include "model/scheme.h"

#include "core/numbers.h"
#include "model/batch.h"

#include <string.h>

/* A score whose sigmoid is exactly 0 or 1. */
static const double CERTAIN = 1e4;
/* A merged problem steps all its coefficients at each row, so they must stay in cache. It also
 * keeps a number for each row and class. */
static const double MOST_MERGED_COEFFICIENTS = 1 << 17, MOST_MERGED_SCORES = 1 << 27;
/* Smaller problems are solved to the last digits, each by its own Hessian. */
static const double LEAST_SHARED_ENTRIES = 1e5;

/* One batch of a stream may lack classes that others have. */
static bool is_streaming(const slg_scheme *scheme)
{
    return scheme->options.solver.method == SLG_SGD && scheme->data->fields[SLG_CLASSES].ptr;
}

static slg_status check_shapes(const slg_scheme *scheme, slg_error *err)
{
    const size_t n = scheme->data->cols, lines = scheme->lines;
    SLG_TRY(slg_check_start(scheme->options.start, lines, n, err));
    if ((double)lines * (double)(n + 100) * sizeof(double) > slg_memory_size() / 2)
        return slg_fail(err, SLG_ENOMEM,
                        "%s on %zu classes needs %zu x %zu coefficients, too many for this memory",
                        slg_kind_name(scheme->kind), scheme->whole.response.classes.count, lines,
                        n);
    return SLG_OK;
}

slg_status slg_scheme_create(slg_scheme *scheme, const slg_data *data, const slg_options *options,
                             int threads, slg_error *err)
{
    *scheme = (slg_scheme){.data = data, .options = *options, .threads = threads};
    slg_response *response = &scheme->whole.response;
    if (options->multi_class != SLG_MULTINOMIAL)
        SLG_TRY(slg_response_create(response, data, options, threads, is_streaming(scheme), err));
    const size_t K = response->classes.count;
    if (K > 2) {
        scheme->kind = options->multi_class == SLG_ONE_VS_REST ? SLG_KIND_OVR : SLG_KIND_OVO;
        scheme->lines = scheme->kind == SLG_KIND_OVR ? K : K * (K - 1) / 2;
        SLG_TRY(check_shapes(scheme, err));
    } else {
        slg_response_free(response);
        SLG_TRY(slg_problem_create(&scheme->whole, data, &scheme->options, threads, err));
        scheme->lines = slg_problem_lines(&scheme->whole);
        scheme->kind = slg_problem_kind(&scheme->whole);
    }
    double C = 0, l1_ratio = 0;
    SLG_TRY(slg_options_penalty(options, response->all_rows, &C, &l1_ratio, err));
    slg_options_force_penalty(&scheme->options, C, l1_ratio);
    return SLG_OK;
}

/* Whether nothing but the labels would tell the classes' walks apart. */
static bool walks_in_step(const slg_options *options)
{
    const slg_settings *s = &options->solver;
    return s->method == SLG_SGD && s->learning_rate > 0 && s->schedule != SLG_SCHEDULE_ADAPTIVE &&
           !s->early_stopping && (s->tol == 0 || s->stopping == SLG_STOP_STALL) &&
           (s->init == SLG_INIT_ZEROS || !slg_option_given(options, "init"));
}

/* Whether `auto` can take the classes as one smooth problem that is sure to have an optimum. */
static bool can_share_passes(const slg_scheme *scheme)
{
    const slg_options *options = &scheme->options;
    const slg_data *data = scheme->data;
    return options->solver.method == SLG_AUTO && options->solver.tol > 0 &&
           options->solver.preconditioner == SLG_PRECONDITION_AUTO && isfinite(options->C) &&
           options->l1_ratio == 0 && !options->penalty_factor.values && !options->lower.values &&
           !options->upper.values && !data->sparse && data->rows >= 4 * data->cols &&
           (double)data->rows * (double)data->cols > LEAST_SHARED_ENTRIES;
}

/* Outliers cut steps short, and a shared step is as short as any score needs. Only long rows, which
 * make sharing much cheaper, repay that. */
bool slg_sharing_pays(const slg_design *design)
{
    enum { LONG_ROW = 200, OUTLIER = 20 /* deviations */ };
    for (size_t j = 0; design->cols < LONG_ROW && j < design->cols; j++)
        if (design->extent[j] > OUTLIER) return false;
    return true;
}

slg_status slg_scheme_merge(slg_scheme *scheme, slg_error *err)
{
    const slg_data *data = scheme->data;
    const double lines = (double)scheme->lines;
    if (scheme->kind != SLG_KIND_OVR ||
        !(walks_in_step(&scheme->options) || can_share_passes(scheme)) ||
        data->fields[SLG_TARGETS].ptr || slg_distributed(&scheme->options.ranks) ||
        lines * (double)data->cols > MOST_MERGED_COEFFICIENTS ||
        lines * (double)data->rows > MOST_MERGED_SCORES)
        return SLG_OK;
    for (size_t k = 0; k < scheme->lines && !is_streaming(scheme); k++)
        if (scheme->whole.response.totals[k] == 0) return SLG_OK;
    scheme->options.merged = true;
    slg_response_free(&scheme->whole.response);
    SLG_TRY(slg_problem_create(&scheme->whole, data, &scheme->options, scheme->threads, err));
    if (walks_in_step(&scheme->options) || slg_sharing_pays(&scheme->whole.design)) return SLG_OK;
    slg_options apart = scheme->options;
    apart.merged = false;
    slg_scheme_free(scheme);
    return slg_scheme_create(scheme, data, &apart, scheme->threads, err);
}

void slg_scheme_free(slg_scheme *scheme) { slg_problem_free(&scheme->whole); }

double slg_scoring_flops(const slg_data *data)
{
    const double width = data->sparse
                             ? 4 * (double)data->X.rows / (double)slg_max(data->all_rows, 1)
                             : (double)data->cols;
    return (double)data->rows * (2 * width + 30);
}

/* ---- The data of one binary problem ---- */

enum { THE_REST = -1 };

typedef struct sides {
    int64_t negative, positive; /* classes; the first may be THE_REST */
} sides;

static sides sides_of(const slg_scheme *scheme, size_t line)
{
    if (scheme->kind == SLG_KIND_OVR) return (sides){THE_REST, (int64_t)line};
    size_t a = 0;
    for (size_t later = scheme->whole.response.classes.count - 1; line >= later; later--, a++)
        line -= later;
    return (sides){(int64_t)a, (int64_t)(a + 1 + line)};
}

/* A worker's fields. They have a place for each row of the whole matrix; a problem fills its own.
 */
typedef struct relabelling {
    int64_t *rows;
    double *targets, *weights, *offsets;
} relabelling;

typedef struct tour {
    const slg_scheme *scheme;
    slg_member_fn visit;
    void *context;
    size_t *by_class, *class_starts; /* the rows of each class, if pairs go by labels */
    relabelling fields[SLG_MAX_THREADS];
} tour;

/* What row i weighs on each side, class weights included. */
static void weigh_sides(const slg_scheme *scheme, sides s, size_t i, double mass[2])
{
    const slg_data *data = scheme->data;
    const slg_response *response = &scheme->whole.response;
    const bool soft = data->fields[SLG_TARGETS].ptr;
    const size_t first = soft ? 0 : (size_t)response->classes.of_row[i];
    for (size_t k = first; k < (soft ? response->classes.count : first + 1); k++)
        if ((int64_t)k == s.positive || (int64_t)k == s.negative || s.negative == THE_REST)
            mass[(int64_t)k == s.positive] +=
                response->class_weights[k] * (soft ? slg_target_at(data, i, k) : 1);
}

static int64_t relabel_row(const slg_scheme *scheme, sides s, size_t i, const relabelling *fields)
{
    const slg_data *data = scheme->data;
    const slg_array weights = data->fields[SLG_WEIGHTS], offsets = data->fields[SLG_OFFSETS];
    const int64_t row = slg_data_row(data, i);
    fields->targets[row] = scheme->whole.response.classes.of_row[i] == s.positive;
    if (fields->weights) {
        double mass[2] = {0, 0};
        weigh_sides(scheme, s, i, mass);
        const double both = mass[0] + mass[1];
        fields->weights[row] = both * (weights.ptr ? slg_at(weights, row, 0) : 1);
        if (both > 0) fields->targets[row] = mass[1] / both;
    }
    if (offsets.ptr)
        fields->offsets[row] = slg_at(offsets, row, s.positive) -
                               (s.negative == THE_REST ? 0 : slg_at(offsets, row, s.negative));
    return row;
}

/* Merges the rows of the two classes, so that they keep their order. Returns how many they are. */
static size_t relabel_pair(const tour *t, sides s, const relabelling *fields)
{
    const size_t *a = t->by_class + t->class_starts[s.negative],
                 *a_end = t->by_class + t->class_starts[s.negative + 1],
                 *b = t->by_class + t->class_starts[s.positive],
                 *b_end = t->by_class + t->class_starts[s.positive + 1];
    size_t count = 0;
    while (a < a_end || b < b_end) {
        const size_t i = b == b_end || (a < a_end && *a < *b) ? *a++ : *b++;
        fields->rows[count++] = relabel_row(t->scheme, s, i, fields);
    }
    return count;
}

static slg_data view_of(const tour *t, sides s, const relabelling *fields)
{
    static const double no_and_yes[] = {0, 1};
    slg_data view = *t->scheme->data;
    if (t->by_class) {
        view.rows = relabel_pair(t, s, fields);
        view.subset = fields->rows;
    } else {
        for (size_t i = 0; i < view.rows; i++) relabel_row(t->scheme, s, i, fields);
    }
    const int64_t all = (int64_t)view.all_rows;
    view.fields[view.fields[SLG_TARGETS].ptr ? SLG_TARGETS : SLG_LABELS] =
        slg_vector(fields->targets, SLG_F64, all);
    view.fields[SLG_WEIGHTS] = slg_vector(fields->weights, SLG_F64, all);
    view.fields[SLG_OFFSETS] = slg_vector(fields->offsets, SLG_F64, all);
    if (view.fields[SLG_CLASSES].ptr) view.fields[SLG_CLASSES] = slg_vector(no_and_yes, SLG_F64, 2);
    return view;
}

/* ---- Its options ---- */

static void keep_line(slg_list *bounds, size_t line, size_t lines, size_t n)
{
    if (bounds->values && bounds->count == lines * n)
        *bounds = (slg_list){bounds->values + line * n, n};
}

/* One line of `model` as a binary model, with what sgd needs to go on. */
static slg_status cut_line(const slg_model *model, size_t line, slg_model *part, slg_error *err)
{
    static const char *const by_line[] = {"last_coef", "last_intercept"};
    *part = (slg_model){.features = model->features,
                        .lines = 1,
                        .coef = model->coef + line * model->features,
                        .intercept = model->intercept + line};
    SLG_TRY(slg_report_create(&part->report, err));
    slg_report_put_number(part->report, "steps", slg_report_number(model->report, "steps"));
    for (size_t e = 0; e < 2; e++) {
        const slg_array all = slg_report_find(model->report, by_line[e]);
        const size_t width = e == 0 ? model->features : 1;
        if (all.ptr && all.type == SLG_F64 && (size_t)(all.rows * all.cols) == model->lines * width)
            slg_report_put(
                part->report, by_line[e],
                slg_vector((const double *)all.ptr + line * width, SLG_F64, (int64_t)width));
    }
    return slg_report_check(part->report, err);
}

/* ---- Visiting ---- */

/* Whether there is nothing to fit, because a side has no weight. */
static bool is_settled(const slg_scheme *scheme, sides s, double *intercept)
{
    const slg_response *response = &scheme->whole.response;
    const bool positive = response->totals[s.positive] > 0;
    const bool negative = s.negative == THE_REST || response->totals[s.negative] > 0;
    *intercept = CERTAIN * (positive - negative);
    return is_streaming(scheme) ? !positive && !negative : !positive || !negative;
}

static slg_status visit_binary(void *context, slg_turn *turn, slg_error *err)
{
    const tour *t = context;
    const slg_scheme *scheme = t->scheme;
    const sides s = sides_of(scheme, turn->index);
    slg_member member = {.line = turn->index};
    if (is_settled(scheme, s, &member.intercept)) return t->visit(t->context, &member, err);

    const slg_data view = view_of(t, s, &t->fields[turn->worker]);
    slg_options *options = &turn->options;
    options->class_weight = (slg_class_weight){0};
    keep_line(&options->lower, member.line, scheme->lines, view.cols);
    keep_line(&options->upper, member.line, scheme->lines, view.cols);
    slg_model start = {0};
    slg_problem problem = {0};
    slg_status status = SLG_OK;
    if (options->start) {
        status = slg_ranks_agree(&options->ranks,
                                 cut_line(options->start, member.line, &start, err), err);
        options->start = &start;
    }
    if (status == SLG_OK) status = slg_problem_create(&problem, &view, options, turn->threads, err);
    member.problem = &problem;
    if (status == SLG_OK) status = t->visit(t->context, &member, err);
    slg_problem_free(&problem);
    slg_report_free(start.report);
    return status;
}

static void sort_by_class(const slg_classes *classes, size_t rows, size_t *starts, size_t *by_class)
{
    for (size_t i = 0; i < rows; i++) starts[classes->of_row[i] + 2]++;
    for (size_t k = 1; k < classes->count; k++) starts[k + 1] += starts[k];
    for (size_t i = 0; i < rows; i++) by_class[starts[classes->of_row[i] + 1]++] = i;
}

static slg_status prepare_tour(tour *t, slg_arena *arena, slg_error *err)
{
    const slg_scheme *scheme = t->scheme;
    const slg_data *data = scheme->data;
    const slg_response *response = &scheme->whole.response;
    const bool soft = data->fields[SLG_TARGETS].ptr, pairs = scheme->kind == SLG_KIND_OVO && !soft;
    bool weighted = soft || data->fields[SLG_WEIGHTS].ptr;
    for (size_t k = 0; k < response->classes.count; k++)
        weighted = weighted || response->class_weights[k] != 1;
    for (size_t worker = 0; worker < slg_min(scheme->threads, scheme->lines); worker++)
        t->fields[worker] = (relabelling){
            pairs ? SLG_TAKE(arena, int64_t, data->rows) : NULL,
            SLG_TAKE(arena, double, data->all_rows),
            weighted ? SLG_TAKE(arena, double, data->all_rows) : NULL,
            data->fields[SLG_OFFSETS].ptr ? SLG_TAKE(arena, double, data->all_rows) : NULL};
    if (pairs) {
        t->by_class = SLG_TAKE(arena, size_t, data->rows);
        t->class_starts = SLG_TAKE(arena, size_t, response->classes.count + 2);
    }
    SLG_TRY(slg_ranks_check(&scheme->options.ranks, arena, err));
    if (pairs) sort_by_class(&response->classes, data->rows, t->class_starts, t->by_class);
    return SLG_OK;
}

slg_status slg_scheme_visit(slg_scheme *scheme, slg_member_fn visit, void *context, slg_error *err)
{
    if (slg_scheme_is_whole(scheme))
        return visit(context, &(slg_member){.problem = &scheme->whole}, err);
    tour t = {.scheme = scheme, .visit = visit, .context = context};
    const double share =
        scheme->kind == SLG_KIND_OVO ? 2 / (double)scheme->whole.response.classes.count : 1;
    slg_arena arena = {0};
    slg_status status = prepare_tour(&t, &arena, err);
    if (status == SLG_OK)
        status = slg_run_batch(&scheme->options, scheme->threads, scheme->lines,
                               share * slg_scoring_flops(scheme->data), visit_binary, &t, err);
    slg_arena_free(&arena);
    return status;
}
