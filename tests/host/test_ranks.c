/* Fits over ranks, with threads as the ranks. */
#include "core/error.h"
#include "host/allocator.h"
#include "host/rows.h"
#include "host/team.h"

#include <math.h>
#include <string.h>

typedef struct job {
    slg_data *data[MOST_RANKS];
    slg_options *options[MOST_RANKS];
    int size;
    int fallible;        /* the rank whose allocations may fail */
    slg_report **report; /* receives that of rank 0, unless NULL */
} job;

static member members[MOST_RANKS];

typedef enum dealing { EVEN, UNEVEN } dealing;

/* UNEVEN gives rank 0 no rows, and rank 1 one row if there are more ranks to come. */
static int64_t first_row(int64_t count, dealing how, int64_t rank, int64_t size)
{
    if (how == EVEN || rank == size) return count * rank / size;
    return rank < 2 ? 0 : rank == 2 ? 1 : count * rank * rank / (size * size);
}

static job make_job(const rows *r, storage kind, const char *settings, int size, dealing how)
{
    job j = {.size = size};
    for (int rank = 0; rank < size; rank++) {
        j.data[rank] = data_of(r, kind, first_row(r->count, how, rank, size),
                               first_row(r->count, how, rank + 1, size));
        j.options[rank] = options_from(settings);
        assert_ok(slg_options_set_number(j.options[rank], "threads", 1, &error));
    }
    return j;
}

static void free_job(job *j)
{
    for (int rank = 0; rank < j->size; rank++) {
        slg_data_free(j->data[rank]);
        slg_options_free(j->options[rank]);
    }
}

static const slg_options *options_of(member *self)
{
    const job *j = self->context;
    if (self->rank != j->fallible) spare_this_thread();
    join_team(self, j->options[self->rank]);
    return j->options[self->rank];
}

static const slg_data *rows_of(const member *self)
{
    return ((const job *)self->context)->data[self->rank];
}

static slg_status fit(member *self)
{
    return slg_fit(rows_of(self), options_of(self), &self->model, &error);
}

static slg_status run(job *j, slg_status (*work)(member *self))
{
    run_team(members, j->size, work, j);
    for (int rank = 1; members->model && rank < j->size; rank++)
        assert_true(same_bits(members[rank].model, members->model));
    return members->status;
}

/* Frees the job. */
static void assert_like(job *j, const slg_model *alone, const char *settings)
{
    assert_ok(run(j, fit));
    assert_like_alone(members->model, alone, settings, j->size);
    free_models(members);
    free_job(j);
}

static const char *const SETTINGS[] = {"",
                                       "solver=lbfgs tol=1e-6",
                                       "solver=newton-cg tol=1e-6 class_weight=balanced",
                                       "solver=newton-cholesky penalty=none",
                                       "solver=gd tol=1e-6",
                                       "penalty=l1 C=0.05 tol=1e-6",
                                       "l1_ratio=0.5 lower=-0.05 standardize=true tol=1e-6",
                                       "multi_class=ovr tol=1e-6",
                                       "multi_class=ovo tol=1e-6"};
enum { SETTING_COUNT = sizeof SETTINGS / sizeof *SETTINGS };

/* The rows are sorted by class, so that most ranks see only one. */
static void one_to_four_ranks_reach_the_optimum_of_one_process(void **state)
{
    for (int classes = 2; classes <= 3; classes++) {
        rows r = make_rows(1200, 12, classes, true);
        for (size_t s = 0; s < SETTING_COUNT; s++)
            for (storage kind = DENSE; kind <= SPARSE; kind++) {
                slg_data *all = data_of(&r, kind, 0, r.count);
                slg_model *alone = fitted(all, SETTINGS[s]);
                for (int size = 1; size <= 4; size++) {
                    job j = make_job(&r, kind, SETTINGS[s], size, (size + kind) % 2);
                    assert_like(&j, alone, SETTINGS[s]);
                }
                slg_model_free(alone);
                slg_data_free(all);
            }
        free_rows(&r);
    }
}

/* Large enough to start from a subsample, to sample the Gram matrices, and to steer in float32. */
static void large_fits_take_no_more_passes_on_many_ranks(void **state)
{
    static const struct {
        int64_t count, cols;
        int classes;
        storage kind;
        const char *settings;
    } cases[] = {{100000, 8, 2, DENSE, ""},
                 {8000, 80, 7, DENSE_FLOAT, ""},
                 {450, 500, 2, DENSE, ""},
                 {8000, 150, 2, DENSE, "penalty=l1 C=0.1"},
                 {1500, 1200, 3, SPARSE, "C=0.001"}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        rows r = make_rows(cases[c].count, cases[c].cols, cases[c].classes, false);
        slg_data *all = data_of(&r, cases[c].kind, 0, r.count);
        slg_model *alone = fitted(all, cases[c].settings);
        static const int sizes[] = {2, 3, 4, MOST_RANKS};
        for (size_t s = c % 2 * 2; s < c % 2 * 2 + 2; s++) { /* one of each dealing */
            job j = make_job(&r, cases[c].kind, cases[c].settings, sizes[s], s % 2 ? EVEN : UNEVEN);
            assert_like(&j, alone, cases[c].settings);
        }
        slg_model_free(alone);
        slg_data_free(all);
        free_rows(&r);
    }
}

static void each_rank_keeps_its_own_outliers_in_check(void **state)
{
    rows r = make_rows(4000, 12, 4, true);
    add_outliers(&r);
    slg_data *all = data_of(&r, DENSE, 0, r.count);
    slg_model *plain = fitted(all, "solver=lbfgs");
    for (int size = 2; size <= 4; size++) {
        job j = make_job(&r, DENSE, "", size, size == 2 ? EVEN : UNEVEN);
        assert_ok(run(&j, fit));
        assert_optimal(members->model, all, "");
        assert_true(number_of(members->model, "passes") < number_of(plain, "passes") / 2);
        free_models(members);
        free_job(&j);
    }
    slg_model_free(plain);
    slg_data_free(all);
    free_rows(&r);
}

static void ranks_may_differ_in_precision_threads_and_weights(void **state)
{
    rows r = make_rows(6000, 60, 6, false);
    static double weights[6000];
    for (int64_t i = 0; i < r.count; i++) weights[i] = i < 2000 ? 0 : i < 4000 ? 1 : 2.5;
    slg_data *all = data_of(&r, DENSE, 0, r.count);
    assert_ok(slg_data_set(all, SLG_WEIGHTS, slg_vector(weights, SLG_F64, r.count), &error));
    slg_model *alone = fitted(all, "");
    job j = make_job(&r, DENSE, "", 3, EVEN);
    slg_data_free(j.data[1]);
    j.data[1] = data_of(&r, DENSE_FLOAT, 2000, 4000);
    assert_ok(slg_data_set(j.data[0], SLG_WEIGHTS, slg_vector(weights, SLG_F64, 2000), &error));
    assert_ok(
        slg_data_set(j.data[2], SLG_WEIGHTS, slg_vector(weights + 4000, SLG_F64, 2000), &error));
    assert_ok(slg_options_set(j.options[2], "threads", "3", &error));
    assert_like(&j, alone, "mixed");
    slg_model_free(alone);
    slg_data_free(all);
    free_rows(&r);
}

static void assert_unpenalised_ends_in(const rows *r, int size, dealing how, const char *status)
{
    job j = make_job(r, DENSE, "penalty=none", size, how);
    assert_ok(run(&j, fit));
    for (int rank = 0; rank < size; rank++)
        assert_string_equal(slg_report_text(slg_model_report(members[rank].model), "status"),
                            status);
    free_models(members);
    free_job(&j);
}

/* Alone, each rank's rows would be separable; only after the shift are all of them together. */
static void separation_is_judged_on_all_the_rows(void **state)
{
    for (int classes = 2; classes <= 3; classes++) {
        rows r = make_rows(240, 3, classes, true);
        assert_unpenalised_ends_in(&r, classes, EVEN, "converged");
        for (int64_t i = 0; i < r.count; i++) r.X[i * r.cols] += 9 * r.labels[i];
        assert_unpenalised_ends_in(&r, classes, EVEN, "separation");
        assert_unpenalised_ends_in(&r, 4, UNEVEN, "separation");
        free_rows(&r);
    }
}

static slg_status fit_twice(member *self)
{
    slg_fitter *fitter = NULL;
    const slg_options *options = options_of(self);
    if (slg_fitter_create(options, &fitter, &error) != SLG_OK)
        return slg_fit(NULL, options, NULL, &error); /* which fails the other ranks */
    slg_status status = slg_fitter_fit(fitter, rows_of(self), &error);
    if (status == SLG_OK) status = slg_fitter_fit(fitter, rows_of(self), &error);
    slg_fitter_free(fitter);
    return status;
}

static slg_status trace_path(member *self)
{
    slg_report *path = NULL;
    const slg_status status = slg_path(rows_of(self), options_of(self), &path, &error);
    slg_report_free(path);
    return status;
}

static slg_status cross_validate(member *self)
{
    return slg_cross_validate(rows_of(self), options_of(self), NULL, &self->model, &error);
}

static slg_status hand_in(const member *self, slg_report *report)
{
    const job *j = self->context;
    if (self->rank == 0 && j->report) *j->report = report;
    else slg_report_free(report);
    return SLG_OK;
}

static slg_status summarise(member *self)
{
    slg_report *table = NULL;
    SLG_TRY(slg_summary(rows_of(self), options_of(self), &table, &error));
    return hand_in(self, table);
}

static slg_status find_cost(member *self)
{
    static const double theta[5] = {0};
    double cost = 0;
    return slg_cost_and_gradient(rows_of(self), options_of(self),
                                 slg_row_major(theta, SLG_F64, 1, 5), &cost, NULL, &error);
}

static slg_status fit_and_score(member *self)
{
    slg_report *score = NULL;
    SLG_TRY(fit(self));
    SLG_TRY(slg_score(self->model, rows_of(self), options_of(self), &score, &error));
    return hand_in(self, score);
}

/* Frees both. */
static void assert_alike(slg_report *shared, slg_report *alone, const char *const *names)
{
    for (; *names; names++)
        assert_near(slg_report_number(shared, *names), slg_report_number(alone, *names), 1e-7);
    slg_report_free(shared), slg_report_free(alone);
}

static void scores_and_summaries_cover_the_rows_of_all_ranks(void **state)
{
    rows r = make_rows(300, 4, 3, true);
    slg_data *all = data_of(&r, DENSE, 0, r.count);
    slg_report *shared = NULL, *alone = NULL;
    job j = make_job(&r, DENSE, "", 4, UNEVEN);
    j.report = &shared;
    assert_ok(run(&j, fit_and_score));
    assert_ok(slg_score(members->model, all, NULL, &alone, &error));
    assert_true(isnan(slg_report_number(shared, "roc_auc")));
    assert_alike(shared, alone,
                 (const char *[]){"rows", "accuracy", "log_loss", "baseline", "precision", "recall",
                                  "confusion", NULL});
    free_models(members);

    assert_ok(run(&j, summarise));
    assert_ok(slg_summary(all, NULL, &alone, &error));
    assert_alike(shared, alone,
                 (const char *[]){"rows", "estimate", "std_error", "deviance", "null_deviance",
                                  "bic", NULL});
    free_job(&j);
    slg_data_free(all);
    free_rows(&r);
}

static void what_cannot_be_distributed_says_so(void **state)
{
    rows r = make_rows(60, 4, 2, false);
    static const char *const solvers[] = {"solver=sag", "solver=saga", "solver=sgd"};
    for (size_t s = 0; s < 3; s++) {
        job j = make_job(&r, DENSE, solvers[s], 2, EVEN);
        assert_fails(run(&j, fit), SLG_EOPTION, "cannot be distributed");
        free_job(&j);
    }
    job j = make_job(&r, DENSE, "", 2, EVEN);
    assert_fails(run(&j, cross_validate), SLG_EOPTION, "ranks");
    free_job(&j);
    free_rows(&r);
}

static void bad_data_on_one_rank_fails_all(void **state)
{
    rows r = make_rows(90, 4, 2, false), wider = make_rows(30, 5, 2, false);
    job j = make_job(&r, DENSE, "", 3, EVEN);
    const double x = r.X[65 * 4 + 1];
    r.X[65 * 4 + 1] = NAN;
    assert_fails(run(&j, fit), SLG_EINVAL, "rank 2: X holds NaN at row 5, column 1");
    assert_fails(run(&j, trace_path), SLG_EINVAL, "rank 2: ");
    r.X[65 * 4 + 1] = x;
    r.labels[33] = INFINITY;
    assert_fails(run(&j, fit), SLG_EINVAL, "rank 1: the label at row 3");
    r.labels[33] = 0;
    assert_ok(slg_data_set(j.data[0], SLG_WEIGHTS, (slg_array){&(double){-1}, SLG_F64, 30, 1, 0, 1},
                           &error));
    assert_fails(run(&j, fit), SLG_EINVAL, "rank 0: the weight");
    assert_ok(slg_data_set(j.data[0], SLG_WEIGHTS, (slg_array){0}, &error));
    assert_ok(slg_data_set(j.data[1], SLG_LABELS, (slg_array){0}, &error));
    assert_fails(run(&j, fit), SLG_EINVAL, "rank 1: the data must have labels");

    slg_data *misfits[] = {data_of(&wider, DENSE, 0, 30), data_of(&r, SPARSE, 0, 30), NULL};
    static const char *const words[] = {"rank 1: X has 5 columns", "dense on every rank", "NULL"};
    for (size_t i = 0; i < 3; i++) {
        slg_data_free(j.data[1]);
        j.data[1] = misfits[i];
        assert_fails(run(&j, fit), SLG_EINVAL, words[i]);
        assert_fails(run(&j, fit_twice), SLG_EINVAL, words[i]);
        assert_fails(run(&j, trace_path), SLG_EINVAL, words[i]);
        assert_fails(run(&j, find_cost), SLG_EINVAL, words[i]);
    }
    free_job(&j);
    free_rows(&r);
    free_rows(&wider);
}

static void options_that_differ_are_named(void **state)
{
    static const char *const changes[][2] = {{"C", "2"},
                                             {"solver", "saga"},
                                             {"max_iter", "3"},
                                             {"fit_intercept", "false"},
                                             {"upper", "1"},
                                             {"class_weight", "balanced"},
                                             {"multi_class", "ovr"}};
    rows r = make_rows(90, 4, 3, false);
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        job j = make_job(&r, DENSE, "", 3, EVEN);
        assert_ok(slg_options_set(j.options[2], changes[i][0], changes[i][1], &error));
        assert_fails(run(&j, fit), SLG_EOPTION, changes[i][0]);
        assert_fails(run(&j, trace_path), SLG_EOPTION, changes[i][0]);
        free_job(&j);
    }
    free_rows(&r);
}

static int count_down(void *calls_left, const slg_progress *progress)
{
    return (*(int *)calls_left)-- == 0;
}

/* Whenever the stop comes, be it in the last iteration. */
static void a_stop_on_one_rank_stops_all(void **state)
{
    rows r = make_rows(300, 6, 3, false);
    for (size_t s = 0; s < SETTING_COUNT; s++) {
        job j = make_job(&r, DENSE, SETTINGS[s], 3, EVEN);
        for (int turn = 0, calls_left = -1; calls_left < 0 && turn < 20; turn++) {
            calls_left = turn;
            slg_options_set_progress(j.options[1], count_down, &calls_left);
            assert_ok(run(&j, fit));
            const char *status = slg_report_text(slg_model_report(members->model), "status");
            for (int rank = 1; rank < 3; rank++)
                assert_string_equal(
                    slg_report_text(slg_model_report(members[rank].model), "status"), status);
            if (turn == 0) assert_string_equal(status, "interrupted");
            free_models(members);
        }
        free_job(&j);
    }
    job j = make_job(&r, DENSE, "n_Cs=3", 3, EVEN);
    for (int turn = 0, calls_left = -1; calls_left < 0; turn++) {
        calls_left = turn;
        slg_options_set_progress(j.options[1], count_down, &calls_left);
        const slg_status status = run(&j, trace_path);
        if (turn == 0) assert_int_equal(status, SLG_ESTOPPED);
    }
    free_job(&j);
    free_rows(&r);
}

static void each_allocation_fails_in_turn_on_one_rank(void **state)
{
    static const struct {
        slg_status (*work)(member *self);
        storage kind;
        const char *settings;
    } cases[] = {{fit, DENSE, "solver=lbfgs class_weight=balanced"},
                 {fit, SPARSE, "solver=newton-cg preconditioner=diagonal max_iter=3"},
                 {fit, DENSE, "solver=gd penalty=none max_iter=3"},
                 {fit, SPARSE, "penalty=l1 upper=1 tol=1e-2"},
                 {fit, DENSE, "multi_class=ovo tol=1e-2"},
                 {fit, SPARSE, "multi_class=ovr tol=1e-2"},
                 {fit_twice, DENSE, "tol=1e-2"},
                 {fit_and_score, DENSE, "tol=1e-1"},
                 {summarise, DENSE, "sandwich=true"},
                 {trace_path, DENSE, "penalty=l1 n_Cs=2 tol=1e-2"}};
    rows r = make_rows(60, 4, 3, false);
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        job j = make_job(&r, cases[c].kind, cases[c].settings, 2, EVEN);
        const long live = live_blocks();
        for (long turn = 0, reached = 1; reached; turn++) {
            j.fallible = (int)(c % 2);
            fail_allocation(turn);
            const slg_status status = run(&j, cases[c].work);
            reached = allocation_failed();
            if (status != SLG_OK && !strstr(error.message, "NULL")) /* see fit_twice */
                assert_fails(status, SLG_ENOMEM, "memory");
            assert_true(turn > 0 || status != SLG_OK);
            free_models(members);
            assert_int_equal(live_blocks(), live);
        }
        free_job(&j);
    }
    free_rows(&r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_to_four_ranks_reach_the_optimum_of_one_process),
        cmocka_unit_test(large_fits_take_no_more_passes_on_many_ranks),
        cmocka_unit_test(each_rank_keeps_its_own_outliers_in_check),
        cmocka_unit_test(ranks_may_differ_in_precision_threads_and_weights),
        cmocka_unit_test(separation_is_judged_on_all_the_rows),
        cmocka_unit_test(scores_and_summaries_cover_the_rows_of_all_ranks),
        cmocka_unit_test(what_cannot_be_distributed_says_so),
        cmocka_unit_test(bad_data_on_one_rank_fails_all),
        cmocka_unit_test(options_that_differ_are_named),
        cmocka_unit_test(a_stop_on_one_rank_stops_all),
        cmocka_unit_test(each_allocation_fails_in_turn_on_one_rank)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
