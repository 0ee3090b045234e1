#include "support/check.h"

#include "core/random.h"

#include <fenv.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 700, COLS = 203, MOST_CLASSES = 11, MOST_LINES = 55 };

static double X[ROWS][COLS], coef[MOST_LINES * COLS], intercept[MOST_LINES];
static double out[ROWS * MOST_CLASSES], other[ROWS * MOST_CLASSES];

/* Multiples of 1/8, a third of them 0: exact in float32, and worth storing sparsely. */
static int draw_numbers(void **state)
{
    for (int i = 0; i < ROWS * COLS; i++)
        X[i / COLS][i % COLS] = slg_hash(1, i) % 3 ? (double)(slg_hash(2, i) % 33) / 8 - 2 : 0;
    for (int i = 0; i < MOST_LINES * COLS; i++) coef[i] = (slg_uniform(3, i) - 0.5) / 2;
    for (int k = 0; k < MOST_LINES; k++) intercept[k] = slg_uniform(4, k) - 0.5;
    return 0;
}

static int lines_of(const char *kind, int K)
{
    if (strcmp(kind, "binary") == 0) return 1;
    return strcmp(kind, "ovo") == 0 ? K * (K - 1) / 2 : K;
}

/* The classes are 10, 20, 30, ... */
static slg_model *model_of(const char *kind, int K, int cols, const double *W, const double *b)
{
    double classes[MOST_CLASSES];
    for (int k = 0; k < K; k++) classes[k] = 10 * (k + 1);
    slg_report *parts = NULL;
    slg_model *model = NULL;
    const int q = lines_of(kind, K);
    assert_ok(slg_report_create(&parts, &error));
    assert_ok(slg_report_set(parts, "kind", slg_vector(&kind, SLG_TEXT, 1), &error));
    assert_ok(slg_report_set(parts, "classes", slg_vector(classes, SLG_F64, K), &error));
    assert_ok(slg_report_set(parts, "coef", slg_row_major(W, SLG_F64, q, cols), &error));
    assert_ok(slg_report_set(parts, "intercept", slg_vector(b, SLG_F64, q), &error));
    assert_ok(slg_model_create(parts, &model, &error));
    slg_report_free(parts);
    return model;
}

/* What a model with these scores predicts. */
static const double *from_scores(const char *kind, int K, const double *scores, slg_output output)
{
    const double zeros[MOST_LINES] = {0};
    slg_model *model = model_of(kind, K, 1, zeros, scores);
    assert_ok(slg_predict(model, slg_vector(zeros, SLG_F64, 1), output, out, &error));
    slg_model_free(model);
    return out;
}

static double score_of(int i, int k)
{
    double z = intercept[k];
    for (int j = 0; j < COLS; j++) z += coef[k * COLS + j] * X[i][j];
    return z;
}

static double sigmoid(double z) { return 1 / (1 + exp(-z)); }

/* Equation 21 of Wu, Lin and Weng: [Q 1; 1' 0] [p; b] = [0; 1]. */
static void couple_by_lapack(int i, int K, double *p)
{
    enum { N = MOST_CLASSES + 1 };
    double A[N][N] = {{0}}, rhs[N] = {0};
    lapack_int pivots[N];
    for (int a = 0, k = 0; a < K; a++) {
        A[a][K] = A[K][a] = 1;
        for (int b = a + 1; b < K; b++) {
            const double b_wins = sigmoid(score_of(i, k++)), a_wins = 1 - b_wins;
            A[a][a] += b_wins * b_wins;
            A[b][b] += a_wins * a_wins;
            A[a][b] = A[b][a] = -a_wins * b_wins;
        }
    }
    rhs[K] = 1;
    assert_int_equal(LAPACKE_dgesv(LAPACK_COL_MAJOR, K + 1, 1, *A, N, pivots, rhs, N), 0);
    memcpy(p, rhs, K * sizeof *p);
}

static void expected_probabilities(const char *kind, int K, int i, double *p)
{
    if (strcmp(kind, "ovo") == 0) {
        couple_by_lapack(i, K, p);
        return;
    }
    double total = 0;
    for (int k = 0; k < K; k++) {
        if (strcmp(kind, "binary") == 0) p[k] = sigmoid((2 * k - 1) * score_of(i, 0));
        else p[k] = strcmp(kind, "ovr") == 0 ? sigmoid(score_of(i, k)) : exp(score_of(i, k));
        total += p[k];
    }
    for (int k = 0; k < K; k++) p[k] /= total;
}

static const struct {
    const char *kind;
    int K;
} KINDS[] = {{"binary", 2}, {"multinomial", 2}, {"multinomial", 3}, {"multinomial", 11},
             {"ovr", 5},    {"ovo", 2},         {"ovo", 3},         {"ovo", 11}};

static void every_kind_follows_its_formula(void **state)
{
    const slg_array all = slg_row_major(X, SLG_F64, ROWS, COLS);
    for (size_t c = 0; c < sizeof KINDS / sizeof *KINDS; c++) {
        const int K = KINDS[c].K;
        slg_model *model = model_of(KINDS[c].kind, K, COLS, coef, intercept);
        assert_ok(slg_predict(model, all, SLG_PROBABILITIES, out, &error));
        assert_ok(slg_predict(model, all, SLG_LOG_PROBABILITIES, other, &error));
        for (int i = 0; i < ROWS; i++) {
            double p[MOST_CLASSES];
            expected_probabilities(KINDS[c].kind, K, i, p);
            for (int k = 0; k < K; k++) {
                assert_near(out[i * K + k], p[k], 1e-13);
                assert_near(exp(other[i * K + k]), p[k], 1e-13);
            }
        }
        slg_model_free(model);
    }
}

static slg_data *sparse_copy(slg_orientation orientation)
{
    static int32_t starts[2][ROWS + 1], indices[2][ROWS * COLS];
    static float values[2][ROWS * COLS];
    const int o = orientation, lines = o == SLG_CSR ? ROWS : COLS, width = ROWS + COLS - lines;
    int count = 0;
    for (int a = 0; a < lines; starts[o][++a] = count)
        for (int b = width; b-- > 0;) {
            indices[o][count] = b;
            values[o][count] = (float)(o == SLG_CSR ? X[a][b] : X[b][a]);
            count += values[o][count] != 0;
        }
    slg_data *data = NULL;
    assert_ok(slg_data_sparse(orientation, ROWS, COLS, slg_vector(starts[o], SLG_I32, lines + 1),
                              slg_vector(indices[o], SLG_I32, count),
                              slg_vector(values[o], SLG_F32, count), &data, &error));
    return data;
}

/* A copy of X with these strides. */
static slg_data *dense_copy(slg_type type, int64_t row_stride, int64_t col_stride)
{
    static double doubles[4 * ROWS * COLS];
    static float floats[4 * ROWS * COLS];
    const int64_t origin = (row_stride < 0 ? -row_stride * ROWS : 0) + 1;
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLS; j++) {
            const int64_t at = origin + i * row_stride + j * col_stride;
            floats[at] = (float)(doubles[at] = X[i][j]);
        }
    const void *ptr = type == SLG_F32 ? (void *)(floats + origin) : (void *)(doubles + origin);
    slg_data *data = NULL;
    assert_ok(
        slg_data_dense((slg_array){ptr, type, ROWS, COLS, row_stride, col_stride}, &data, &error));
    return data;
}

/* Checks the scores of all rows and of subsets, with offsets, and frees `data`. */
static void check_scores(slg_data *data)
{
    enum { K = 7 };
    const slg_array offsets = {X, SLG_F64, ROWS, K, COLS, 1};
    slg_model *model = model_of("multinomial", K, COLS, coef, intercept);
    assert_ok(slg_predict_data(model, data, NULL, SLG_SCORES, out, &error));
    for (int i = 0; i < ROWS * K; i++) assert_near(out[i], score_of(i / K, i % K), 1e-13);

    int32_t rows[150];
    for (int i = 0; i < 150; i++) rows[i] = (int32_t)(slg_hash(5, i) % ROWS);
    assert_ok(slg_data_set(data, SLG_OFFSETS, offsets, &error));
    for (int count = 1; count <= 150; count += 149) {
        slg_data *subset = NULL;
        assert_ok(slg_data_subset(data, slg_vector(rows, SLG_I32, count), &subset, &error));
        assert_ok(slg_predict_data(model, subset, NULL, SLG_SCORES, out, &error));
        for (int i = 0; i < count * K; i++)
            assert_near(out[i], score_of(rows[i / K], i % K) + X[rows[i / K]][i % K], 1e-13);
        slg_data_free(subset);
    }
    slg_model_free(model);
    slg_data_free(data);
}

static void every_layout_gives_the_same_scores(void **state)
{
    const int64_t strides[][2] = {{COLS, 1},      {COLS + 5, 1},  {1, ROWS}, {1, ROWS + 3},
                                  {2L * COLS, 2}, {2, 2L * ROWS}, {-COLS, 1}};
    for (size_t s = 0; s < sizeof strides / sizeof *strides; s++) {
        check_scores(dense_copy(SLG_F64, strides[s][0], strides[s][1]));
        check_scores(dense_copy(SLG_F32, strides[s][0], strides[s][1]));
    }
    check_scores(sparse_copy(SLG_CSR));
    check_scores(sparse_copy(SLG_CSC));
}

static void threads_and_batches_do_not_change_a_bit(void **state)
{
    slg_data *data = dense_copy(SLG_F64, COLS, 1);
    for (size_t c = 0; c < sizeof KINDS / sizeof *KINDS; c++) {
        const size_t row_bytes = KINDS[c].K * sizeof(double);
        slg_model *model = model_of(KINDS[c].kind, KINDS[c].K, COLS, coef, intercept);
        for (int threads = 1; threads <= 4; threads *= 2) {
            slg_options *options = options_from("");
            assert_ok(slg_options_set_number(options, "threads", threads, &error));
            assert_ok(slg_predict_data(model, data, options, SLG_PROBABILITIES,
                                       threads == 1 ? out : other, &error));
            if (threads > 1) assert_memory_equal(out, other, ROWS * row_bytes);
            slg_options_free(options);
        }
        for (size_t i = 0; i < 20; i++) {
            assert_ok(slg_predict(model, slg_row_major(X[i], SLG_F64, 1, COLS), SLG_PROBABILITIES,
                                  other, &error));
            assert_memory_equal(out + i * KINDS[c].K, other, row_bytes);
        }
        slg_model_free(model);
    }
    slg_data_free(data);
}

static void tails_are_exact(void **state)
{
    const double forty = 40, far = 1e4, tail = exp(-40);
    assert_near(from_scores("binary", 2, &forty, SLG_PROBABILITIES)[0] / tail, 1, 1e-15);
    assert_near(from_scores("binary", 2, &forty, SLG_LOG_PROBABILITIES)[1] / tail, -1, 1e-15);
    assert_near(from_scores("binary", 2, &far, SLG_LOG_PROBABILITIES)[0], -1e4, 0);

    const double large[] = {1000, 999, 998}, low[] = {-1000, -1001, -1002};
    assert_near(from_scores("multinomial", 3, large, SLG_LOG_PROBABILITIES)[2], -2.407606, 1e-6);
    assert_near(from_scores("ovr", 3, low, SLG_PROBABILITIES)[0], 0.665241, 1e-6);

    /* Pairs that agree on the logits -40, 0, -100 give back their softmax. */
    const double pairs[] = {40, -60, -100};
    assert_near(from_scores("ovo", 3, pairs, SLG_LOG_PROBABILITIES)[0], -40, 1e-12);
    assert_near(out[1] / tail, -1, 1e-8);
    assert_near(out[2], -100, 1e-8);
    const double cycle[] = {far, -far, far};
    assert_near(from_scores("ovo", 3, cycle, SLG_PROBABILITIES)[1], 1.0 / 3, 1e-15);
}

static void predictions_follow_thresholds_and_votes(void **state)
{
    const double tie[] = {1, 2, 2}, x[] = {-1e-9, 0, 1, 2}, one = 1, zero = 0, threshold = 0.8;
    assert_near(from_scores("multinomial", 3, tie, SLG_PREDICTIONS)[0], 20, 0);

    /* Each class wins once; the confidences are -1 + 2, 1 - 4 and -2 + 4. */
    const double pairs[] = {1, -2, 4};
    assert_near(from_scores("ovo", 3, pairs, SLG_SCORES)[0], 1 + 1.0 / 6, 1e-15);
    assert_near(out[1], 1 - 3.0 / 12, 1e-15);
    assert_near(out[2], 1 + 2.0 / 9, 1e-15);
    assert_near(from_scores("ovo", 3, pairs, SLG_PREDICTIONS)[0], 30, 0);

    slg_model *model = model_of("binary", 2, 1, &one, &zero);
    assert_ok(slg_predict(model, slg_vector(x, SLG_F64, 4), SLG_PREDICTIONS, out, &error));
    assert_memory_equal(out, ((double[]){10, 20, 20, 20}), sizeof x);
    assert_ok(slg_model_set(model, "threshold", slg_vector(&threshold, SLG_F64, 1), &error));
    assert_ok(slg_predict(model, slg_vector(x, SLG_F64, 4), SLG_PREDICTIONS, out, &error));
    assert_memory_equal(out, ((double[]){10, 10, 10, 20}), sizeof x);
    slg_model_free(model);
}

static void bad_input_is_named_even_with_traps_on(void **state)
{
    const double w[] = {0, 10}, b = 0;
    double x[] = {1, 1, 1, 1e308, INFINITY, 1, 1, NAN};
    slg_model *model = model_of("binary", 2, 2, w, &b);
    (void)feenableexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO);
    const int traps = fegetexcept();
    const slg_array rows = slg_row_major(x, SLG_F64, 4, 2);
    assert_fails(slg_predict(model, rows, SLG_SCORES, out, &error), SLG_EINVAL,
                 "row 1 of X is so large");
    x[3] = 1;
    assert_fails(slg_predict(model, rows, SLG_PREDICTIONS, out, &error), SLG_EINVAL,
                 "infinity at row 2, column 0");
    x[4] = 1;
    assert_fails(slg_predict(model, rows, SLG_PROBABILITIES, out, &error), SLG_EINVAL,
                 "NaN at row 3, column 1");
    assert_int_equal(fedisableexcept(FE_ALL_EXCEPT), traps);
    assert_fails(slg_predict(model, slg_vector(x, SLG_F64, 4), SLG_SCORES, out, &error), SLG_EINVAL,
                 "1 columns, but the model has 2");
    assert_ok(slg_predict(model, slg_row_major(NULL, SLG_F64, 0, 2), SLG_SCORES, NULL, &error));
    slg_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_follows_its_formula),
        cmocka_unit_test(every_layout_gives_the_same_scores),
        cmocka_unit_test(threads_and_batches_do_not_change_a_bit),
        cmocka_unit_test(tails_are_exact),
        cmocka_unit_test(predictions_follow_thresholds_and_votes),
        cmocka_unit_test(bad_input_is_named_even_with_traps_on),
    };
    return cmocka_run_group_tests(tests, draw_numbers, NULL);
}
