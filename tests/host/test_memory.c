/* Running out of memory, and asking for more than there is. */
#include "core/arena.h"
#include "host/allocator.h"
#include "host/calls.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns how many allocations there were to fail. */
static long fail_each_allocation(const call *c)
{
    const long live = live_blocks();
    double right = 0, answer = 0;
    if (run_call(c, 1, &right) != SLG_OK) fail_msg("%s: %s", c->name, error.message);
    for (long turn = 0;; turn++) {
        fail_allocation(turn);
        const slg_status status = run_call(c, 1, &answer);
        const bool reached = allocation_failed();
        const bool refused = status == SLG_ENOMEM && strstr(error.message, "memory");
        if (status == SLG_OK ? answer != right : !refused)
            fail_msg("%s, allocation %ld: status %d, %s", c->name, turn, status, error.message);
        if (live_blocks() != live) fail_msg("%s, allocation %ld: a leak", c->name, turn);
        if (!reached) return turn;
    }
}

static void each_allocation_fails_in_turn_with_an_error_and_no_leak(void **state)
{
    make_call_rows(60, 4);
    long failures = 0;
    for (const call *c = calls; c < calls + call_count; c++) failures += fail_each_allocation(c);
    print_message("%ld allocations failed\n", failures);
    assert_true(failures > 1000);
    free_call_rows();
}

/* The default fit takes a low-rank preconditioner for the first shape, and the row space for the
 * second. */
static void so_does_each_allocation_of_a_wide_fit(void **state)
{
    static const int64_t shapes[][2] = {{450, 500}, {37, 2500}};
    for (size_t s = 0; s < 2; s++) {
        make_call_rows(shapes[s][0], shapes[s][1]);
        assert_true(fail_each_allocation(&calls[0]) > 0);
        free_call_rows();
    }
}

static void and_of_a_fit_that_turns_to_its_far_rows(void **state)
{
    rows r = make_rows(1000, 20, 3, false);
    slg_data *data = data_of(&r, DENSE, 0, r.count);
    for (int outliers = 0; outliers < 2; outliers++, add_outliers(&r)) {
        slg_model *model = fitted(data, "");
        assert_string_equal(slg_report_text(slg_model_report(model), "solver"),
                            outliers ? "newton-cholesky" : "lbfgs");
        slg_model_free(model);
    }
    slg_data_free(data);
    free_rows(&r);

    make_call_rows(1000, 20);
    add_call_outliers();
    const call fit_of_three = {calls[0].name, calls[0].use, "", 3, DENSE};
    assert_true(fail_each_allocation(&fit_of_three) > 0);
    free_call_rows();
}

static void predicting_one_row_allocates_nothing(void **state)
{
    for (int classes = 2; classes <= 20; classes += 18) {
        rows r = make_rows(200, 100, classes, false);
        slg_data *data = data_of(&r, DENSE, 0, r.count);
        slg_model *model = fitted(data, "max_iter=1");
        const long before = allocations_made();
        double out[20];
        for (slg_output output = SLG_SCORES; output <= SLG_PREDICTIONS; output++) {
            assert_ok(slg_predict(model, slg_row_major(r.X, SLG_F64, 1, 100), output, out, &error));
            assert_ok(
                slg_predict(model, slg_row_major(r.X32, SLG_F32, 1, 100), output, out, &error));
        }
        assert_int_equal(allocations_made(), before);
        slg_model_free(model);
        slg_data_free(data);
        free_rows(&r);
    }
}

/* ---- More than there is ---- */

/* Row i has a 1 in `per_row` columns, which it shares with row i + 1; its label is i mod classes.
 */
typedef struct band {
    int32_t *starts, *indices, *labels;
    float *values;
    slg_data *data;
} band;

static band make_band(int32_t count, int32_t per_row, int32_t classes)
{
    const int32_t entries = count * per_row, cols = entries / 2;
    band b = {calloc(count + 1, sizeof *b.starts), calloc(entries, sizeof *b.indices),
              calloc(count, sizeof *b.labels), calloc(entries, sizeof *b.values), NULL};
    for (int32_t i = 0; i < count; i++) {
        b.labels[i] = i % classes;
        b.starts[i + 1] = (i + 1) * per_row;
        for (int32_t e = 0; e < per_row; e++) {
            b.indices[i * per_row + e] = (i * per_row / 2 + e) % cols;
            b.values[i * per_row + e] = (float)(1 + (i + e) % 3);
        }
    }
    assert_ok(slg_data_sparse(SLG_CSR, count, cols, slg_vector(b.starts, SLG_I32, count + 1),
                              slg_vector(b.indices, SLG_I32, entries),
                              slg_vector(b.values, SLG_F32, entries), &b.data, &error));
    assert_ok(slg_data_set(b.data, SLG_LABELS, slg_vector(b.labels, SLG_I32, count), &error));
    return b;
}

static void free_band(band *b)
{
    slg_data_free(b->data);
    free(b->starts), free(b->indices), free(b->labels), free(b->values);
}

static double peak_bytes(void)
{
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return 1024 * (double)usage.ru_maxrss;
}

/* AddressSanitizer writes a byte of its own for every eight that are reserved, even if untouched.
 */
static double shadow_bytes(void)
{
    return dlsym(RTLD_DEFAULT, "__asan_init") ? slg_memory_size() / 8 : 0;
}

static void assert_refused(const slg_data *data, const char *settings, slg_status status,
                           const char *words)
{
    slg_options *options = options_from(settings);
    slg_model *model = NULL;
    const double before = peak_bytes();
    assert_fails(slg_fit(data, options, &model, &error), status, words);
    assert_true(peak_bytes() < before + 5e8 + shadow_bytes());
    slg_options_free(options);
}

static void a_million_columns_fit_without_their_hessian(void **state)
{
    band b = make_band(100, 20000, 2);
    assert_refused(b.data, "solver=newton-cholesky", SLG_ENOMEM, "000 GB");
    slg_report *table = NULL;
    assert_fails(slg_summary(b.data, NULL, &table, &error), SLG_ENOMEM, " GB");
    slg_model *model = fitted(b.data, "C=1e-6");
    assert_true(number_of(model, "converged") == 1);
    slg_model_free(model);
    free_band(&b);
}

static void a_million_classes_are_refused(void **state)
{
    band b = make_band(1000000, 2, 1000000);
    assert_refused(b.data, "", SLG_EINVAL, "65536");
    free_band(&b);
}

/* One set of coefficients takes a third of the memory, and any solver needs several. */
static void arrays_that_fit_only_one_at_a_time_are_refused(void **state)
{
    const int32_t classes = 10000, cols = (int32_t)(slg_memory_size() / 3 / 8 / classes);
    band b = make_band(classes, 2 * (cols / classes + 1), classes);
    assert_refused(b.data, "", SLG_ENOMEM, "needs at least");
    assert_refused(b.data, "penalty=l1", SLG_ENOMEM, "needs at least");
    assert_refused(b.data, "solver=saga", SLG_ENOMEM, "needs at least");
    assert_refused(b.data, "multi_class=ovo", SLG_ENOMEM, "needs");
    free_band(&b);
}

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void the_limit_is_the_least_of_a_control_group_and_its_ancestors(void **state)
{
    static const char *const tree[][2] = {{"version2", "0::/job/step\n"},
                                          {"version1", "5:cpu:/job\n4:memory:/elsewhere\n0::/\n"},
                                          {"job", NULL},
                                          {"job/memory.max", "3000\n"},
                                          {"job/step", NULL},
                                          {"job/step/memory.max", "max\n"},
                                          {"memory", NULL},
                                          {"memory/memory.limit_in_bytes", "2000\n"}};
    enum { ENTRIES = sizeof tree / sizeof *tree };
    char folder[] = "cgroupXXXXXX";
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    for (size_t i = 0; i < ENTRIES; i++)
        if (tree[i][1]) write_file(tree[i][0], tree[i][1]);
        else assert_int_equal(mkdir(tree[i][0], 0700), 0);
    assert_true(slg_cgroup_limit("version2", ".") == 3000);
    assert_true(slg_cgroup_limit("version1", ".") == 2000);
    assert_true(isinf(slg_cgroup_limit("version1", "job/step")));
    assert_true(isinf(slg_cgroup_limit("absent", ".")));
    for (size_t i = ENTRIES; i-- > 0;) assert_int_equal(remove(tree[i][0]), 0);
    assert_true(chdir("..") == 0 && remove(folder) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_fails_in_turn_with_an_error_and_no_leak),
        cmocka_unit_test(so_does_each_allocation_of_a_wide_fit),
        cmocka_unit_test(and_of_a_fit_that_turns_to_its_far_rows),
        cmocka_unit_test(predicting_one_row_allocates_nothing),
        cmocka_unit_test(a_million_classes_are_refused),
        cmocka_unit_test(arrays_that_fit_only_one_at_a_time_are_refused),
        cmocka_unit_test(a_million_columns_fit_without_their_hessian),
        cmocka_unit_test(the_limit_is_the_least_of_a_control_group_and_its_ancestors)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
