/* The library's own threads. check_races.sh runs this under a race detector. */
#include "core/ledger.h"
#include "core/numbers.h"
#include "core/parallel.h"
#include "host/calls.h"

#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

/* On a new thread, whose ledger is clean. */
static void on_new_thread(void *(*work)(void *), void *context)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, work, context), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
}

typedef struct attempt {
    const call *call;
    int threads;
    double answer;
    slg_status status;
} attempt;

static void *make_call(void *context)
{
    attempt *a = context;
    a->status = run_call(a->call, a->threads, &a->answer);
    return NULL;
}

/* Rows enough to share most loops. Sums fall in another order, so fits stop at other points. */
static void every_call_gives_the_answer_of_one_thread_on_three(void **state)
{
    make_call_rows(6000, 16);
    for (const call *c = calls; c < calls + call_count; c++) {
        attempt one = {c, 1, 0, SLG_OK}, three = {c, 3, 0, SLG_OK};
        make_call(&one);
        on_new_thread(make_call, &three);
        if (one.status || three.status || !(fabs(three.answer - one.answer) <= 1e-2 * one.answer))
            fail_msg("%s: %.9g on three threads, %.9g on one", c->name, three.answer, one.answer);
    }
    free_call_rows();
}

typedef struct fit_job {
    const slg_data *data;
    slg_options *options;
    slg_model *model;
} fit_job;

static void *fit(void *context)
{
    fit_job *j = context;
    (void)slg_fit(j->data, j->options, &j->model, NULL);
    return NULL;
}

/* These reach the threaded parts of the preconditioners and of the solvers' vector arithmetic. */
static void wide_fits_on_four_threads_reach_the_optimum_of_one(void **state)
{
    static const struct {
        int64_t count, cols;
        int classes;
        storage kind;
        const char *settings;
    } cases[] = {{2000, 100, 6, DENSE_FLOAT, "C=0.01"},
                 {2000, 150, 2, DENSE, "penalty=l1 C=0.05"},
                 {120, 4000, 5, SPARSE, "C=0.001"},
                 {120, 4000, 3, DENSE, "C=0.001"},
                 {450, 500, 2, DENSE, ""},
                 {300, 2000, 2, SPARSE, "penalty=l1 C=0.05"}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        rows r = make_rows(cases[c].count, cases[c].cols, cases[c].classes, false);
        slg_data *data = data_of(&r, cases[c].kind, 0, r.count);
        double objectives[2];
        for (int i = 0; i < 2; i++) {
            fit_job j = {data, options_from(cases[c].settings), NULL};
            assert_ok(slg_options_set_number(j.options, "threads", i ? 4 : 1, &error));
            on_new_thread(fit, &j);
            assert_true(j.model && number_of(j.model, "converged") == 1);
            objectives[i] = number_of(j.model, "objective");
            slg_model_free(j.model);
            slg_options_free(j.options);
        }
        assert_near(objectives[1], objectives[0], 1e-6 * objectives[0]);
        slg_data_free(data);
        free_rows(&r);
    }
}

static void predictions_have_the_same_bits_on_any_number_of_threads(void **state)
{
    enum { ROWS = 5003, CLASSES = 3 };
    static double first[ROWS * CLASSES], p[ROWS * CLASSES];
    rows r = make_rows(ROWS, 60, CLASSES, false);
    for (storage kind = DENSE; kind <= SPARSE; kind++) {
        slg_data *data = data_of(&r, kind, 0, ROWS);
        slg_model *model = fitted(data, "max_iter=1 threads=1");
        slg_options *options = options_from("");
        for (int turn = 0; turn < 9; turn++) {
            assert_ok(slg_options_set_number(options, "threads", 1 << turn % 3, &error));
            assert_ok(slg_predict_data(model, data, options, SLG_PROBABILITIES, turn ? p : first,
                                       &error));
            if (turn) assert_memory_equal(p, first, sizeof p);
        }
        slg_options_free(options);
        slg_model_free(model);
        slg_data_free(data);
    }
    free_rows(&r);
}

/* ---- The loop ---- */

typedef struct census {
    atomic_int runs[100], highest_worker, team;
} census;

static void sign_in(void *context, size_t task, int worker)
{
    census *c = context;
    c->runs[task]++;
    if (worker > c->highest_worker) c->highest_worker = worker;
    c->team = omp_get_num_threads();
}

static void *run_wide_then_narrow(void *context)
{
    slg_scope scope;
    slg_enter(&scope, 6);
    slg_ledger_record(1, 0); /* savings, against a slow start of the threads */
    slg_parallel(6, 7, sign_in, context);
    slg_parallel(2, 100, sign_in, (census *)context + 1);
    slg_leave(&scope);
    return NULL;
}

static void a_narrow_loop_keeps_the_team_but_uses_only_its_own_workers(void **state)
{
    census loops[2] = {0};
    on_new_thread(run_wide_then_narrow, loops);
    for (size_t task = 0; task < 100; task++) {
        assert_int_equal(loops[0].runs[task], task < 7);
        assert_int_equal(loops[1].runs[task], 1);
    }
    assert_true(loops[1].highest_worker < 2);
    assert_true(loops[1].team == loops[0].team || loops[1].team == 1); /* 1 on busy cores */
}

/* The ledger takes the caller's word for the time, so a rest can be put in the past or the future.
 */
static void *keep_accounts(void *context)
{
    census *loops = context;
    const double long_ago = slg_now() - 1000, far_ahead = slg_now() + 1000;
    slg_ledger_record(-0.1, long_ago);
    slg_ledger_record(0.008, far_ahead);
    slg_ledger_record(-0.005, far_ahead);
    slg_parallel(2, 2, sign_in, &loops[0]);
    slg_ledger_record(-0.1, far_ahead);
    slg_parallel(2, 2, sign_in, &loops[1]);
    return NULL;
}

static void a_caller_works_alone_once_helpers_have_cost_more_than_they_saved(void **state)
{
    census loops[2] = {0};
    on_new_thread(keep_accounts, loops);
    assert_int_equal(loops[0].highest_worker, 1);
    assert_int_equal(loops[1].highest_worker, 0);
    assert_int_equal(loops[1].runs[0] + loops[1].runs[1], 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_call_gives_the_answer_of_one_thread_on_three),
        cmocka_unit_test(wide_fits_on_four_threads_reach_the_optimum_of_one),
        cmocka_unit_test(predictions_have_the_same_bits_on_any_number_of_threads),
        cmocka_unit_test(a_narrow_loop_keeps_the_team_but_uses_only_its_own_workers),
        cmocka_unit_test(a_caller_works_alone_once_helpers_have_cost_more_than_they_saved)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
