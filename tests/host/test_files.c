/* Whole jobs on files, inside a host with a locale, traps, threads or children. */
#include "host/rows.h"

#include <fenv.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <softlogit_io.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct job {
    const char *path, *settings;
    slg_model *model;
} job;

/* Leaves the model NULL on failure. */
static void *read_and_fit(void *context)
{
    job *j = context;
    slg_table *table = NULL;
    slg_design *design = NULL;
    slg_options *options = NULL;
    const slg_array all = {0};
    if (slg_table_read(j->path, NULL, NULL, &table, &error) ||
        slg_table_encode(table, all, all, &design, &error) || make_options(j->settings, &options) ||
        slg_fit(slg_design_data(design), options, &j->model, &error) ||
        slg_design_attach(design, j->model, &error))
        print_error("%s\n", error.message);
    slg_options_free(options);
    slg_design_free(design);
    slg_table_free(table);
    return NULL;
}

static slg_model *model_of(const char *path, const char *settings)
{
    job j = {path, settings, NULL};
    read_and_fit(&j);
    assert_non_null(j.model);
    return j.model;
}

typedef struct text {
    char bytes[1 << 14];
} text;

/* The bytes of the model file, after checking that it loads. */
static text fit_save_and_load(const char *path)
{
    slg_model *model = model_of(path, "C=0.5 class_weight=balanced"), *loaded = NULL;
    assert_ok(slg_model_save(model, "host-model.json", &error));
    assert_ok(slg_model_load("host-model.json", &loaded, &error));
    assert_true(same_bits(model, loaded));
    text saved = {""};
    FILE *file = fopen("host-model.json", "r");
    assert_in_range(fread(saved.bytes, 1, sizeof saved.bytes, file), 100, sizeof saved.bytes - 1);
    assert_true(fclose(file) == 0 && remove("host-model.json") == 0);
    slg_model_free(model);
    slg_model_free(loaded);
    return saved;
}

static void check_under_a_decimal_comma(const char *path)
{
    const text plain = fit_save_and_load(path);
    if (!setlocale(LC_NUMERIC, "de_DE")) skip();
    const text german = fit_save_and_load(path);
    const char point = *localeconv()->decimal_point;
    assert_non_null(setlocale(LC_NUMERIC, "C"));
    assert_int_equal(point, ',');
    assert_string_equal(german.bytes, plain.bytes);
}

static void a_german_locale_changes_nothing_for_iris(void **state)
{
    check_under_a_decimal_comma(SLG_SOURCE_DIR "/examples/iris.csv");
}

static void a_german_locale_changes_nothing_for_heart_scale(void **state)
{
    check_under_a_decimal_comma(shared_file("heart_scale"));
}

static void missing_cells_trap_nothing(void **state)
{
    FILE *file = fopen("host-data.csv", "w");
    assert_true(fputs("a,b,y\n1.5,u,0\nNA,v,1\n2.5,,0\n1e-320,u,1\nnan,v,0\n3,u,\n", file) >= 0);
    assert_int_equal(fclose(file), 0);
    const text plain = fit_save_and_load("host-data.csv");
    const int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    (void)feclearexcept(FE_ALL_EXCEPT);
    (void)feenableexcept(traps);
    const text trapping = fit_save_and_load("host-data.csv");
    (void)fedisableexcept(traps);
    assert_string_equal(trapping.bytes, plain.bytes);
    assert_int_equal(remove("host-data.csv"), 0);
}

static void four_saga_fits_at_once_equal_the_lone_one(void **state)
{
    const job lone = {shared_file("heart_scale"), "solver=saga random_state=7", NULL};
    slg_model *model = model_of(lone.path, lone.settings);
    job jobs[4] = {lone, lone, lone, lone};
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, read_and_fit, &jobs[i]), 0);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < 4; i++) {
        assert_true(same_bits(jobs[i].model, model));
        slg_model_free(jobs[i].model);
    }
    slg_model_free(model);
}

static void a_forked_child_repeats_a_fit_on_two_threads(void **state)
{
    job again = {shared_file("agaricus.txt.train"), "threads=2", NULL};
    slg_model *model = model_of(again.path, again.settings);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        read_and_fit(&again);
        _exit(!(fabs(number_of(again.model, "objective") / number_of(model, "objective") - 1) <
                1e-6));
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    slg_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_german_locale_changes_nothing_for_iris),
        cmocka_unit_test(a_german_locale_changes_nothing_for_heart_scale),
        cmocka_unit_test(missing_cells_trap_nothing),
        cmocka_unit_test(four_saga_fits_at_once_equal_the_lone_one),
        cmocka_unit_test(a_forked_child_repeats_a_fit_on_two_threads)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
