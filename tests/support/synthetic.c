#include "support/synthetic.h"

#include "core/random.h"
#include "support/check.h"

#include <math.h>
#include <stdlib.h>

double draw_uniform(generator *g) { return slg_uniform(slg_hash(g->seed, 0), g->draws++); }

double draw_normal(generator *g)
{
    const double radius = sqrt(-2 * log(1 - draw_uniform(g)));
    return radius * cos(2 * M_PI * draw_uniform(g));
}

size_t draw_between(generator *g, size_t low, size_t high)
{
    return low + (size_t)(draw_uniform(g) * (double)(high - low + 1));
}

toy make_toy(generator *g, size_t rows, size_t cols, size_t classes, double signal)
{
    toy t = {.rows = rows,
             .cols = cols,
             .classes = classes,
             .X = calloc(rows * cols + 1, sizeof(double)),
             .labels = calloc(rows, sizeof(int32_t))};
    double *W = calloc(classes * cols + 1, sizeof *W);
    for (size_t i = 0; i < classes * cols; i++) W[i] = draw_normal(g) * signal / sqrt((double)cols);
    for (size_t i = 0; i < rows * cols; i++) t.X[i] = draw_normal(g);
    for (size_t i = 0; i < rows; i++) {
        double best = -INFINITY;
        for (size_t k = 0; k < classes; k++) {
            double score =
                -log(-log(draw_uniform(g))); /* the largest after Gumbel noise is a softmax draw */
            for (size_t j = 0; j < cols; j++) score += W[k * cols + j] * t.X[i * cols + j];
            if (score > best) best = score, t.labels[i] = (int32_t)k;
        }
        if (i < classes) t.labels[i] = (int32_t)i;
    }
    free(W);
    return t;
}

static void free_copies(toy *t)
{
    for (size_t i = 0; i < sizeof t->copies / sizeof *t->copies; i++)
        free(t->copies[i]), t->copies[i] = NULL;
}

void free_toy(toy *t)
{
    free_copies(t);
    free(t->X), free(t->labels), free(t->weights), free(t->offsets), free(t->targets);
}

static void store(void *values, slg_type type, size_t at, double x)
{
    if (type == SLG_F32) ((float *)values)[at] = (float)x;
    else ((double *)values)[at] = x;
}

static slg_data *dense_data(toy *t, storage kind, slg_type type)
{
    const int64_t m = (int64_t)t->rows, n = (int64_t)t->cols;
    /* Not a byte to spare, so that a sanitizer sees any read past the end. */
    void *values = t->copies[0] =
        malloc((type == SLG_F32 ? 4 : 8) * (m * n * (kind == STRIDED ? 2 : 1) + (n == 0)));
    slg_array X = (kind == BY_COLUMN ? slg_col_major : slg_row_major)(values, type, m, n);
    if (kind == STRIDED) X.row_stride *= 2, X.col_stride *= 2;
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++)
            store(values, type, i * X.row_stride + j * X.col_stride, t->X[i * n + j]);
    slg_data *data = NULL;
    assert_ok(slg_data_dense(X, &data, &error));
    return data;
}

static slg_data *sparse_data(toy *t, bool by_row, slg_type type)
{
    const size_t lines = by_row ? t->rows : t->cols, width = by_row ? t->cols : t->rows;
    void *values = t->copies[0] = calloc(lines * width + 1, sizeof(double));
    int64_t *starts = t->copies[1] = calloc(lines + 1, sizeof *starts), count = 0;
    int32_t *indices = t->copies[2] = calloc(lines * width + 1, sizeof *indices);
    for (size_t line = 0; line < lines; starts[++line] = count)
        for (size_t index = 0; index < width; index++) {
            const double x = by_row ? t->X[line * t->cols + index] : t->X[index * t->cols + line];
            if (x != 0) store(values, type, count, x), indices[count++] = (int32_t)index;
        }
    slg_data *data = NULL;
    assert_ok(slg_data_sparse(by_row ? SLG_CSR : SLG_CSC, (int64_t)t->rows, (int64_t)t->cols,
                              slg_vector(starts, SLG_I64, (int64_t)lines + 1),
                              slg_vector(indices, SLG_I32, count), slg_vector(values, type, count),
                              &data, &error));
    return data;
}

slg_data *toy_data(toy *t, storage kind, slg_type type)
{
    free_copies(t);
    for (size_t i = 0; type == SLG_F32 && i < t->rows * t->cols; i++) t->X[i] = (float)t->X[i];
    slg_data *data =
        kind < SPARSE_ROWS ? dense_data(t, kind, type) : sparse_data(t, kind == SPARSE_ROWS, type);
    const int64_t m = (int64_t)t->rows;
    assert_ok(slg_data_set(data, SLG_LABELS, slg_vector(t->targets ? NULL : t->labels, SLG_I32, m),
                           &error));
    assert_ok(slg_data_set(data, SLG_TARGETS,
                           slg_row_major(t->targets, SLG_F64, m, (int64_t)t->classes), &error));
    assert_ok(slg_data_set(data, SLG_WEIGHTS, slg_vector(t->weights, SLG_F64, m), &error));
    assert_ok(slg_data_set(data, SLG_OFFSETS,
                           slg_row_major(t->offsets, SLG_F64, m, (int64_t)toy_q(t)), &error));
    return data;
}
