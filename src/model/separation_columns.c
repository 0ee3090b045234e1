/* Separation by one column, as by a word or a level that some class never has. The coefficient of
 * class k can rise for ever if the column is positive only in rows of that class, and negative only
 * in others. That takes no matrix, so it serves at any width. */
#include "model/separation_check.h"

#include "core/numbers.h"

enum { SWEEPS = 97 }; /* over dense rows, interleaved in case they are sorted by class */

typedef struct signs {
    const slg_objective *objective;
    size_t classes;
    double *seen; /* for each column: the classes of its positive values, then of its negative */
} signs;

static void note(const signs *s, size_t i, size_t j, double x)
{
    const slg_rows *rows = &s->objective->sweep.rows;
    if (x == 0 || (rows->weights && rows->weights[i] == 0)) return;
    double *seen = s->seen + (2 * j + (x < 0)) * s->classes;
    seen[rows->labels[i]] = 1;
    for (size_t k = 0; rows->softening && k < s->classes; k++)
        if (slg_is_target(rows, i, k, s->objective->q)) seen[k] = 1;
}

/* How many coefficients could move with the sign of the values in `with`, and no row lose. */
static size_t unopposed(size_t classes, const double *with, const double *against)
{
    size_t present = 0, count = 0;
    for (size_t k = 0; k < classes; k++) present += with[k] > 0;
    for (size_t k = 0; k < classes; k++) count += present == (with[k] > 0) && against[k] == 0;
    return count;
}

/* All of them, in both directions, for a column of zeros. */
static size_t free_ways(const signs *s, size_t j)
{
    const double *positive = s->seen + 2 * j * s->classes, *negative = positive + s->classes;
    return unopposed(s->classes, positive, negative) + unopposed(s->classes, negative, positive);
}

static void read_sparse(const signs *s)
{
    const slg_design *design = s->objective->design;
    const slg_sparse X = design->by_row;
    for (size_t i = 0; i < design->rows; i++)
        for (size_t e = X.begin[i]; e < X.end[i]; e++) note(s, i, X.index[e], X.value[e]);
}

/* Most columns are ruled out by the first sweep, and are read no further. */
static void read_dense(const signs *s, size_t *open)
{
    const slg_design *design = s->objective->design;
    size_t count = design->cols;
    for (size_t j = 0; j < count; j++) open[j] = j;
    for (size_t sweep = 0; sweep < SWEEPS && count > 0; sweep++) {
        for (size_t i = sweep; i < design->rows; i += SWEEPS) {
            const int64_t row = slg_data_row(design->data, i);
            for (size_t at = 0; at < count; at++)
                note(s, i, open[at], slg_at(design->data->X, row, (int64_t)open[at]));
        }
        size_t kept = 0;
        for (size_t at = 0; at < count; at++)
            if (free_ways(s, open[at]) > 0) open[kept++] = open[at];
        count = kept;
    }
}

slg_status slg_mark_separating_columns(const slg_objective *objective, bool *marks, slg_error *err)
{
    const slg_design *design = objective->design;
    const slg_ranks *ranks = slg_objective_ranks(objective);
    const size_t classes = slg_max(objective->q, 2), size = 2 * classes * design->cols;
    slg_arena arena = {0};
    const signs s = {objective, classes, SLG_TAKE(&arena, double, size)};
    size_t *open = design->sparse ? NULL : SLG_TAKE(&arena, size_t, design->cols);
    slg_status status = slg_ranks_check(ranks, &arena, err);
    if (status == SLG_OK) {
        if (open) read_dense(&s, open);
        else if (design->sparse) read_sparse(&s);
        status = slg_ranks_sum(ranks, s.seen, size, err);
    }
    for (size_t j = 0; status == SLG_OK && j < design->cols; j++) {
        const size_t ways = free_ways(&s, j);
        marks[j] = ways > 0 && ways < 2 * classes;
    }
    slg_arena_free(&arena);
    return status;
}
