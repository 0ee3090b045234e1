/* The library as a guest in a program that has threads, traps and a BLAS of its own. CMake runs
 * this under each build of OpenBLAS, whose name is then the argument. */
#include "core/blas.h"
#include "core/parallel.h"
#include "host/calls.h"

#include <cblas.h>
#include <dirent.h>
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HOST_THREADS = 4, MOST_CALLS = 64 };

/* The answer of each call on one thread and on two, with nothing else going on. */
static double right[3][MOST_CALLS];

static int find_right_answers(void **state)
{
    make_call_rows(3000, 12);
    for (int threads = 1; threads <= 2; threads++)
        for (size_t c = 0; c < call_count; c++)
            if (run_call(&calls[c], threads, &right[threads][c]) != SLG_OK) {
                print_error("%s: %s\n", calls[c].name, error.message);
                return 1;
            }
    return 0;
}

static int free_the_rows(void **state)
{
    free_call_rows();
    return 0;
}

static bool is_right(size_t c, int threads, int threads_used)
{
    double answer = 0;
    const bool same =
        run_call(&calls[c], threads, &answer) == SLG_OK && answer == right[threads_used][c];
    if (!same) print_error("%s: %.17g for %.17g\n", calls[c].name, answer, right[threads_used][c]);
    return same;
}

static void on_threads(int count, void *(*work)(void *), void *context)
{
    pthread_t threads[100];
    for (int i = 0; i < count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, context), 0);
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

/* ---- Threads ---- */

static int count_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *entry; (entry = readdir(tasks));) count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void *make_all_calls(void *wrong)
{
    for (size_t c = 0; c < call_count; c++) *(atomic_int *)wrong += !is_right(c, 2, 2);
    return NULL;
}

static void concurrent_calls_give_the_bits_of_lone_ones(void **state)
{
    atomic_int wrong = 0;
    on_threads(HOST_THREADS, make_all_calls, &wrong);
    assert_int_equal(wrong, 0);
}

static void *make_one_fit(void *wrong)
{
    *(atomic_int *)wrong += !is_right(2, 1, 1);
    return NULL;
}

static void more_callers_than_blas_has_buffers_for_are_served(void **state)
{
    atomic_int wrong = 0;
    on_threads(100, make_one_fit, &wrong);
    assert_int_equal(wrong, 0);
}

static int note_thread_count(void *most, const slg_progress *progress)
{
    *(int *)most = count_threads() > *(int *)most ? count_threads() : *(int *)most;
    return 0;
}

static void a_call_from_the_hosts_region_works_alone(void **state)
{
    const int levels = omp_get_max_active_levels();
    omp_set_max_active_levels(4);
    atomic_int wrong = 0;
#pragma omp parallel for num_threads(HOST_THREADS) schedule(dynamic)
    for (size_t c = 0; c < call_count; c++) wrong += !is_right(c, 2, 1);
    omp_set_max_active_levels(levels);
    assert_int_equal(wrong, 0);
}

typedef struct crowd {
    atomic_int helpers, most;
} crowd;

static void linger(void *context, size_t task, int worker)
{
    crowd *c = context;
    const int now = atomic_fetch_add(&c->helpers, worker > 0) + (worker > 0);
    for (int most = c->most; now > most && !atomic_compare_exchange_weak(&c->most, &most, now);) {
    }
    usleep(2000);
    c->helpers -= worker > 0;
}

static void *run_loops(void *context)
{
    slg_scope scope;
    slg_enter(&scope, omp_get_num_procs());
    for (int i = 0; i < 5; i++) slg_parallel(scope.threads, scope.threads, linger, context);
    slg_leave(&scope);
    return NULL;
}

static void concurrent_calls_share_the_cores(void **state)
{
    crowd alone = {0}, together = {0};
    on_threads(1, run_loops, &alone);
    on_threads(8, run_loops, &together);
    if (slg_blas_is_thread_safe() && omp_get_num_procs() > 1) assert_true(alone.most > 0);
    assert_true(together.most < omp_get_num_procs());
}

/* A Hessian of this order is one that OpenBLAS would factor on several threads. */
static void blas_starts_no_threads_and_the_hosts_counts_come_back(void **state)
{
    rows r = make_rows(600, 300, 2, false);
    slg_data *data = data_of(&r, DENSE, 0, r.count);
    slg_options *options = options_from("solver=newton-cholesky threads=1 max_iter=2");
    const int host_threads = omp_get_max_threads();
#ifdef SLG_OPENBLAS
    openblas_set_num_threads(3);
    const int blas_threads = openblas_get_num_threads();
#endif
    omp_set_num_threads(7);
    const int before = count_threads();
    int most = 0;
    slg_options_set_progress(options, note_thread_count, &most);
    slg_model *model = NULL;
    assert_ok(slg_fit(data, options, &model, &error));
    assert_in_range(most, 1, before);
    assert_int_equal(omp_get_max_threads(), 7);
#ifdef SLG_OPENBLAS
    assert_int_equal(openblas_get_num_threads(), blas_threads);
    slg_scope scope;
    slg_enter(&scope, 0);
    const int inside = openblas_get_parallel() == OPENBLAS_OPENMP ? omp_get_max_threads()
                                                                  : openblas_get_num_threads();
    slg_leave(&scope);
    assert_int_equal(inside, 1);
#endif
    omp_set_num_threads(host_threads);
    slg_model_free(model);
    slg_options_free(options);
    slg_data_free(data);
    free_rows(&r);
}

/* ---- Fork ---- */

static void *keep_fitting(void *stop)
{
    while (!*(atomic_bool *)stop) (void)is_right(2, 2, 2);
    return NULL;
}

/* The parent has used its thread pool, and another of its threads is in the middle of a fit. */
static void a_forked_child_can_fit(void **state)
{
    assert_true(is_right(2, 2, 2));
    atomic_bool stop = false;
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, keep_fitting, &stop), 0);
    int failures = 0;
    for (int i = 0; i < 5; i++) {
        usleep(1000);
        const pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit(!is_right(2, 2, 1));
        }
        int status = 0;
        failures += waitpid(child, &status, 0) != child || status != 0;
    }
    stop = true;
    pthread_join(other, NULL);
    assert_int_equal(failures, 0);
}

/* ---- Floating point ---- */

enum { TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

static bool environment_is_the_hosts(void)
{
    return fegetexcept() == TRAPS && fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT) == 0;
}

/* On a new thread, whose pool the library is the first to start. */
static void *make_calls_under_traps(void *wrong)
{
    (void)feclearexcept(FE_ALL_EXCEPT);
    if (feenableexcept(TRAPS) < 0) return NULL; /* some processors have none */
    for (size_t c = 0; c < call_count; c++)
        *(atomic_int *)wrong += !is_right(c, 2, 2) || !environment_is_the_hosts();
#pragma omp parallel num_threads(2)
    *(atomic_int *)wrong += !environment_is_the_hosts();
    return NULL;
}

static void no_call_traps_or_leaves_a_flag(void **state)
{
    atomic_int wrong = 0;
    on_threads(1, make_calls_under_traps, &wrong);
    assert_int_equal(wrong, 0);
}

static void nan_is_an_error_and_no_trap(void **state)
{
    rows r = make_rows(50, 3, 2, false);
    slg_data *data = data_of(&r, DENSE, 0, r.count);
    slg_model *model = fitted(data, ""), *none = NULL;
    slg_options *options = options_from("");
    const slg_array nan = slg_vector(&(double){NAN}, SLG_F64, 1);
    double out[100];
    r.X[4] = NAN;
    (void)feclearexcept(FE_ALL_EXCEPT);
    (void)feenableexcept(TRAPS);
    const slg_status refusals[] = {slg_fit(data, NULL, &none, &error),
                                   slg_predict_data(model, data, NULL, SLG_SCORES, out, &error),
                                   slg_options_set(options, "C", "nan", &error),
                                   slg_options_set(options, "tol", "1e999", &error),
                                   slg_options_set_number(options, "max_iter", NAN, &error),
                                   slg_options_set_array(options, "upper", nan, &error),
                                   slg_model_set(model, "threshold", nan, &error)};
    (void)fedisableexcept(TRAPS);
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++)
        assert_int_not_equal(refusals[i], SLG_OK);
    slg_options_free(options);
    slg_model_free(model);
    slg_data_free(data);
    free_rows(&r);
}

static void the_hosts_rounding_changes_no_bit(void **state)
{
    rows r = make_rows(3000, 12, 3, false);
    slg_data *data = data_of(&r, DENSE, 0, r.count);
    slg_model *models[2];
    static double p[2][3 * 3000];
    for (int i = 0; i < 2; i++) {
        const int mode = i == 0 ? FE_UPWARD : FE_TONEAREST;
        assert_int_equal(fesetround(mode), 0);
        models[i] = fitted(data, "C=0.3");
        assert_ok(slg_predict_data(models[i], data, NULL, SLG_PROBABILITIES, p[i], &error));
        assert_int_equal(fegetround(), mode);
    }
    assert_true(same_bits(models[0], models[1]));
    assert_memory_equal(p[0], p[1], sizeof p[0]);
    for (int i = 0; i < 2; i++) slg_model_free(models[i]);
    slg_data_free(data);
    free_rows(&r);
}

static void the_blas_is_the_one_named(void **state)
{
    if (!*state) skip();
    assert_string_equal(slg_blas_threading(), *state);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(the_blas_is_the_one_named, argv[1]),
        cmocka_unit_test(blas_starts_no_threads_and_the_hosts_counts_come_back),
        cmocka_unit_test(concurrent_calls_give_the_bits_of_lone_ones),
        cmocka_unit_test(more_callers_than_blas_has_buffers_for_are_served),
        cmocka_unit_test(a_call_from_the_hosts_region_works_alone),
        cmocka_unit_test(concurrent_calls_share_the_cores),
        cmocka_unit_test(a_forked_child_can_fit),
        cmocka_unit_test(no_call_traps_or_leaves_a_flag),
        cmocka_unit_test(nan_is_an_error_and_no_trap),
        cmocka_unit_test(the_hosts_rounding_changes_no_bit)};
    if (getenv("SOFTLOGIT_TEST_SKIP")) cmocka_set_skip_filter(getenv("SOFTLOGIT_TEST_SKIP"));
    return cmocka_run_group_tests(tests, find_right_answers, free_the_rows);
}
