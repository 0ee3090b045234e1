/* The values of C for a path, where the user gives none. */
#include "model/path.h"

typedef struct span {
    double first, last;
} span;

static const span NO_SPAN = {INFINITY, 0};

static span join_spans(span a, span b)
{
    return (span){fmin(a.first, b.first), fmax(a.last, b.last)};
}

/* From where the penalty is as curved as the loss along the stiffest column, until it is negligible
 * there and small along a typical one. */
static slg_status span_l2(slg_problem *problem, span *s, slg_error *err)
{
    const slg_design *design = &problem->design;
    SLG_TRY(slg_problem_set_penalty(problem, 1, 0, err));
    double first = INFINITY, log_sum = 0, count = 0;
    for (size_t j = 0; j < design->cols; j++) {
        const double spread = design->deviation[j] * design->scale[j];
        const double C = problem->objective.penalty.l2[j] / (spread * spread / 4);
        if (!(C > 0 && C < 1e200)) continue;
        first = fmin(first, C);
        log_sum += log(C);
        count++;
    }
    *s = count > 0 ? (span){first, fmax(1e6 * first, 1e3 * exp(log_sum / count))} : NO_SPAN;
    return SLG_OK;
}

/* At an l1_ratio of 1, from where the first coefficient enters, for as far as glmnet goes. */
static slg_status span_l1(slg_problem *problem, span *s, slg_error *err)
{
    static const double ALL_ZERO = 1e-30; /* a C that leaves only the unpenalised terms */
    slg_search *search = &problem->driver.search;
    const slg_objective *objective = &problem->objective;
    SLG_TRY(slg_problem_set_penalty(problem, ALL_ZERO, 1, err));
    SLG_TRY(slg_path_solve(problem, err));
    SLG_TRY(slg_search_evaluate(search, err));
    double first = INFINITY;
    for (size_t at = 0; at < problem->design.cols * objective->q; at++) {
        const double l1 = objective->penalty.l1[at / objective->q], g = search->gradient[at];
        const bool may_move = slg_penalty_clamp(&objective->penalty, at, -g) != 0;
        if (l1 > 0 && may_move) first = fmin(first, ALL_ZERO * l1 / fabs(g));
    }
    first *= 1 - 1e-9; /* so that rounding lets nothing in */
    const bool wide = problem->response.all_rows < (double)problem->data->cols;
    *s = isfinite(first) ? (span){first, first * (wide ? 1e2 : 1e4)} : NO_SPAN;
    return SLG_OK;
}

typedef struct survey {
    slg_list l1_ratios;
    span *spans; /* of each problem */
} survey;

static slg_status survey_member(void *context, const slg_member *member, slg_error *err)
{
    const survey *s = context;
    span all = NO_SPAN, l1 = NO_SPAN, l2 = NO_SPAN;
    for (size_t r = 0; member->problem && r < s->l1_ratios.count; r++) {
        const double ratio = s->l1_ratios.values[r];
        if (ratio == 0) SLG_TRY(span_l2(member->problem, &l2, err));
        else if (l1.last == 0) SLG_TRY(span_l1(member->problem, &l1, err));
        all = join_spans(all, ratio == 0 ? l2 : (span){ratio * l1.first, ratio * l1.last});
    }
    s->spans[member->line] = all;
    return SLG_OK;
}

slg_status slg_choose_Cs(slg_scheme *scheme, slg_list l1_ratios, size_t count, slg_arena *arena,
                         slg_list *Cs, slg_error *err)
{
    *Cs = scheme->options.Cs;
    if (Cs->values) return SLG_OK;
    if (scheme->options.n_Cs > 0) count = scheme->options.n_Cs;
    survey s = {l1_ratios, SLG_TAKE(arena, span, slg_scheme_problems(scheme))};
    *Cs = (slg_list){SLG_TAKE(arena, double, count), count};
    SLG_TRY(slg_ranks_check(&scheme->options.ranks, arena, err));
    SLG_TRY(slg_scheme_visit(scheme, survey_member, &s, err));

    span all = NO_SPAN;
    for (size_t p = 0; p < slg_scheme_problems(scheme); p++) all = join_spans(all, s.spans[p]);
    if (all.last == 0) all = (span){1e-4, 1e4}; /* C changes nothing */
    for (size_t i = 0; i < count; i++)
        Cs->values[i] =
            all.first * pow(all.last / all.first, i == 0 ? 0 : (double)i / (double)(count - 1));
    return SLG_OK;
}
