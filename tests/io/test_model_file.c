/* Saving and loading models. */
#include "files.h"

#include <dirent.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WIDE = 200000 };

/* Every `step`th coefficient is not zero. */
static slg_model *wide_model(size_t width, size_t step)
{
    double *coef = calloc(width, sizeof *coef);
    for (size_t j = 0; j < width; j += step) coef[j] = sin((double)j + 1);
    slg_model *model = binary_model(slg_row_major(coef, SLG_F64, 1, width));
    free(coef);
    return model;
}

/* Releases the model, and returns the size of its file. */
static size_t assert_reloads_exactly(slg_model *model)
{
    slg_model *loaded = NULL;
    assert_ok(slg_model_save(model, "model.json", &error));
    assert_ok(slg_model_load("model.json", &loaded, &error));
    const char *name = NULL;
    for (int64_t i = 0; (name = slg_report_name(slg_model_report(model), i)); i++) {
        slg_array before, after;
        assert_string_equal(slg_report_name(slg_model_report(loaded), i), name);
        assert_ok(slg_report_get(slg_model_report(model), name, &before, &error));
        assert_ok(slg_report_get(slg_model_report(loaded), name, &after, &error));
        assert_true(before.type == after.type && before.rows == after.rows &&
                    before.cols == after.cols);
        if (before.type == SLG_F64)
            assert_memory_equal(before.ptr, after.ptr, 8 * before.rows * before.cols);
        for (int64_t k = 0; before.type == SLG_TEXT && k < before.rows * before.cols; k++)
            assert_string_equal(((const char *const *)before.ptr)[k],
                                ((const char *const *)after.ptr)[k]);
    }
    slg_model_free(model);
    slg_model_free(loaded);
    return contents("model.json")->size;
}

static void every_kind_of_entry_comes_back_exactly(void **state)
{
    const double awkward[] = {0.1, -0.0, DBL_TRUE_MIN, DBL_MAX, 3, 0x1p63};
    const char *texts[] = {"inf", "a \"b\"\n\\", "größe", ""};
    slg_model *model = binary_model(slg_row_major(awkward, SLG_F64, 1, 6));
    assert_ok(slg_model_set(model, "matrix", slg_row_major(awkward, SLG_F64, 3, 2), &error));
    assert_ok(slg_model_set(model, "C",
                            slg_vector((double[]){INFINITY, -INFINITY, NAN}, SLG_F64, 3), &error));
    assert_ok(slg_model_set(model, "text", slg_vector(texts, SLG_TEXT, 1), &error));
    assert_ok(slg_model_set(model, "texts", slg_row_major(texts, SLG_TEXT, 2, 2), &error));
    assert_ok(slg_model_set(model, "no numbers", slg_row_major(NULL, SLG_F64, 0, 4), &error));
    assert_ok(slg_model_set(model, "no texts", slg_vector(NULL, SLG_TEXT, 0), &error));
    assert_reloads_exactly(model);
}

static void large_arrays_are_compact_and_sparse_ones_small(void **state)
{
    for (size_t width = WIDE; width < WIDE + 3; width++) /* each length of base64 padding */
        assert_in_range(assert_reloads_exactly(wide_model(width, 1)), 10 * WIDE, 11 * WIDE);
    assert_in_range(assert_reloads_exactly(wide_model(WIDE, 3)), 7 * WIDE, 8 * WIDE);
    assert_in_range(assert_reloads_exactly(wide_model(WIDE, 10000)), 500, 1000);
}

static char *saved_fit(void)
{
    assert_ok(read_text("a,c,y\n0.25,1.5,0\n,2.5,1\n1.5,1.5,1\n0.5,2.5,0\n", "categorical=c"));
    slg_model *model = fit_last("");
    assert_ok(slg_model_save(model, "model.json", &error));
    slg_model_free(model);
    assert_ok(slg_model_load("model.json", &model, &error));
    assert_ok(slg_model_save(model, "again.json", &error));
    slg_model_free(model);
    char *bytes = strdup(contents("model.json")->bytes);
    assert_string_equal(bytes, contents("again.json")->bytes);
    return bytes;
}

static void the_same_fit_gives_the_same_bytes_under_a_decimal_comma(void **state)
{
    char *first = saved_fit();
    write_text(
        "comma",
        "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
    /* NOLINTNEXTLINE(cert-env33-c): a fixed command, which warns of the categories left out */
    const int built = system("localedef -c -i ./comma ./xx_XX 2>/dev/null");
    assert_int_equal(setenv("LOCPATH", ".", 1), 0);
    const bool available =
        built != -1 && setlocale(LC_NUMERIC, "xx_XX") && *localeconv()->decimal_point == ',';
    char *second = saved_fit();
    assert_non_null(setlocale(LC_NUMERIC, "C"));
    assert_string_equal(first, second);
    free(first);
    free(second);
    if (!available) skip();
}

static slg_status load_text(const char *text)
{
    slg_model *model = NULL;
    const slg_status status = slg_model_load(write_text("model.json", text), &model, &error);
    assert_true((status == SLG_OK) == (model != NULL));
    slg_model_free(model);
    return status;
}

static void a_truncated_or_altered_file_is_refused(void **state)
{
    char *whole = saved_fit();
    char *digit = strpbrk(strstr(whole, "\"coef\""), "123456789");
    *digit = *digit == '1' ? '2' : '1';
    assert_fails(load_text(whole), SLG_EINVAL, "checksum");
    for (size_t size = strlen(whole) - 2; size > 0; size--) {
        whole[size] = '\0';
        assert_fails(load_text(whole), SLG_EINVAL, "truncated");
    }
    free(whole);
}

static void a_foreign_newer_or_corrupt_file_is_refused_with_the_reason(void **state)
{
    assert_fails(load_text(""), SLG_EINVAL, "empty");
    assert_fails(load_text("a,y\n1,0\n"), SLG_EINVAL, "not a softlogit model");
    assert_fails(load_text("{\"version\": 1}"), SLG_EINVAL, "not a softlogit model");
    assert_fails(load_text("{\"format\": \"softlogit model\", \"version\": 2}"), SLG_EINVAL,
                 "newer");
    const char *cases[][2] = {
        {"[[1, 2]]", NULL},
        {"[[1], [2]]", "coef"},
        {"[[1, 2], [3]]", "differ in length"},
        {"[[1, null]]", "not a number"},
        {"[[1, NaN]]", "line 1"},
        {"1, \"coef\": 2", "duplicate"},
        {"{\"shape\": [1, 2], \"values\": [1]}", "1 values"},
        {"{\"shape\": [1, 1], \"values\": \"AAAAAAAA8D8=\"}", NULL},
        {"{\"shape\": [1, 1], \"values\": \"AAAA!AAA8D8=\"}", "base64"},
        {"{\"shape\": [1, 1], \"values\": \"AAAAAAAA\\/D8=\"}", NULL},
        {"{\"shape\": [1, 1], \"values\": 99999}", "no list"},
        {"{\"shape\": [1, 2], \"indices\": [2], \"values\": [1]}", "index 0"},
        {"{\"shape\": [99999, 99999], \"indices\": [], \"values\": []}", "limit"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[300];
        (void)snprintf(
            text, sizeof text,
            "{\"format\": \"softlogit model\", \"version\": 1, \"entries\": {\"kind\": \"binary\", "
            "\"classes\": [0, 1], \"intercept\": 0, \"coef\": %s}}",
            cases[i][0]);
        assert_fails(load_text(text), cases[i][1] ? SLG_EINVAL : SLG_OK, cases[i][1]);
    }
}

static size_t files_in(const char *folder)
{
    DIR *listing = opendir(folder);
    size_t count = 0;
    while (readdir(listing)) count++;
    assert_int_equal(closedir(listing), 0);
    return count - 2;
}

/* A limit on the size of files stands in for a full disk; its signal, if not ignored, kills. */
static void a_full_disk_or_a_kill_leaves_the_old_model_whole(void **state)
{
    assert_int_equal(mkdir("kept", 0700), 0);
    slg_model *model = wide_model(WIDE, 1);
    for (int killed = 0; killed < 2; killed++) {
        write_text("kept/model.json", "the old model");
        const pid_t child = fork();
        if (child == 0) {
            (void)signal(SIGXFSZ, killed ? SIG_DFL : SIG_IGN);
            (void)setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
            (void)setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, 100000});
            _exit(slg_model_save(model, "kept/model.json", &error));
        }
        int ending = 0;
        assert_int_equal(waitpid(child, &ending, 0), child);
        assert_true(killed ? WIFSIGNALED(ending)
                           : WIFEXITED(ending) && WEXITSTATUS(ending) == SLG_EIO);
        assert_string_equal(contents("kept/model.json")->bytes, "the old model");
        if (!killed) assert_int_equal(files_in("kept"), 1);
    }
    assert_fails(slg_model_save(model, "/dev/full", &error), SLG_EIO, "No space left");
    assert_fails(slg_model_save(model, "absent/model.json", &error), SLG_EIO, "absent/model.json");
    slg_model_free(model);
}

static void a_save_keeps_links_and_permissions(void **state)
{
    slg_model *model = wide_model(2, 1);
    assert_int_equal(chmod(write_text("private.json", "old"), 0600), 0);
    assert_int_equal(symlink("private.json", "link.json"), 0);
    assert_ok(slg_model_save(model, "link.json", &error));
    struct stat about;
    assert_int_equal(stat("private.json", &about), 0);
    assert_int_equal(about.st_mode & 0777, 0600);
    assert_contains(contents("private.json")->bytes, "softlogit model");
    slg_model_free(model);
}

/* These files never change. The probabilities of the last class follow from their coefficients. */
static void version_1_of_each_kind_still_loads_and_predicts(void **state)
{
    const struct {
        const char *name, *row;
        slg_output output;
        double expected;
    } cases[] = {
        {"binary", "colour,size\nRED,NA\n", SLG_PROBABILITIES,
         1 / (1 + exp(-(0.5 * 2 + 1 - 0.25 - 1)))},
        {"multinomial", "1,2\n", SLG_PROBABILITIES, exp(3) / (exp(1) + exp(2) + exp(3))},
        {"ovr", "1,2\n", SLG_SCORES, 3},
        {"ovo", "1,2\n", SLG_SCORES, 2 + 5.0 / (3 * 6)},
        {"sparse", "0 0:2 39:1 50:1\n", SLG_SCORES, 2 * 1.5 - 2},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char path[4096];
        (void)snprintf(path, sizeof path, "%s/tests/io/version1/%s.json", SLG_SOURCE_DIR,
                       cases[i].name);
        slg_model *model = NULL;
        slg_stream *stream = NULL;
        const slg_batch *batch = NULL;
        double out[3] = {NAN, NAN, NAN};
        assert_ok(slg_model_load(path, &model, &error));
        assert_ok(slg_stream_open(write_text("row", cases[i].row), NULL, slg_model_report(model),
                                  &stream, &error));
        assert_ok(slg_stream_next(stream, &batch, &error));
        assert_ok(slg_predict_data(model, batch->data, NULL, cases[i].output, out, &error));
        assert_near(out[isnan(out[2]) ? !isnan(out[1]) : 2], cases[i].expected, 1e-14);
        slg_stream_free(stream);
        slg_model_free(model);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_entry_comes_back_exactly),
        cmocka_unit_test(large_arrays_are_compact_and_sparse_ones_small),
        cmocka_unit_test(the_same_fit_gives_the_same_bytes_under_a_decimal_comma),
        cmocka_unit_test(a_truncated_or_altered_file_is_refused),
        cmocka_unit_test(a_foreign_newer_or_corrupt_file_is_refused_with_the_reason),
        cmocka_unit_test(a_full_disk_or_a_kill_leaves_the_old_model_whole),
        cmocka_unit_test(a_save_keeps_links_and_permissions),
        cmocka_unit_test(version_1_of_each_kind_still_loads_and_predicts),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
