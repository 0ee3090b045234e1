#include "model/folds.h"

#include "model/labels.h"
#include "model/shuffle.h"

#include <inttypes.h>

static slg_status check_split(slg_array rows, size_t all, size_t fold, const char *side,
                              slg_error *err)
{
    if (!rows.ptr || rows.rows < 1 || rows.cols != 1 || (unsigned)rows.type >= SLG_TEXT)
        return slg_fail(err, SLG_EINVAL, "split %zu needs a vector of at least one row to %s on",
                        fold, side);
    for (int64_t i = 0; i < rows.rows; i++) {
        const double row = slg_at(rows, i, 0);
        if (!(row >= 0 && row < (double)all) || row != (double)(int64_t)row)
            return slg_fail(err, SLG_EINVAL, "split %zu names row %g, but the data has %zu rows",
                            fold, row, all);
    }
    return SLG_OK;
}

static slg_status adopt_splits(slg_deal *deal, const slg_folds *given, slg_error *err)
{
    if (given->count < 0 || !given->train_rows || !given->test_rows)
        return slg_fail(err, SLG_EINVAL, "%" PRId64 " splits need as many train_rows and test_rows",
                        given->count);
    deal->given = given;
    deal->count = given->count;
    for (size_t fold = 0; fold < deal->count; fold++) {
        SLG_TRY(check_split(given->train_rows[fold], deal->rows, fold, "train", err));
        SLG_TRY(check_split(given->test_rows[fold], deal->rows, fold, "test", err));
    }
    return SLG_OK;
}

static slg_status adopt_ids(slg_deal *deal, slg_list ids, slg_arena *arena, slg_error *err)
{
    if (ids.count != deal->rows)
        return slg_fail(err, SLG_EOPTION, "fold_ids has %zu values for %zu rows", ids.count,
                        deal->rows);
    slg_classes folds;
    SLG_TRY(slg_classes_of_labels(&folds, slg_vector(ids.values, SLG_F64, (int64_t)ids.count),
                                  (slg_array){0}, 1, arena, err));
    if (folds.count < 2) return slg_fail(err, SLG_EOPTION, "fold_ids must name at least 2 folds");
    deal->count = folds.count;
    deal->fold_of_row = folds.of_row;
    return SLG_OK;
}

/* What a stratum gets if the strata, one after another, are dealt round the folds; in fold order.
 */
static void list_shares(size_t folds, size_t dealt, size_t rows, int64_t *shares)
{
    for (size_t fold = 0; fold < folds; fold++) {
        const size_t turn = (fold + folds - dealt % folds) % folds;
        for (size_t i = turn; i < rows; i += folds) *shares++ = (int64_t)fold;
    }
}

/* Classes take their shares in order of first appearance, and their rows fill them in data order.
 */
static void deal_by_class(slg_deal *deal, const slg_classes *classes, slg_twister *twister,
                          int64_t *shares, int64_t **next)
{
    size_t dealt = 0;
    for (size_t i = 0; i < deal->rows; i++) {
        const size_t k = classes->of_row[i], rows = (size_t)classes->rows[k];
        if (!next[k]) {
            next[k] = shares + dealt;
            list_shares(deal->count, dealt, rows, next[k]);
            if (twister) slg_shuffle(twister, rows, next[k]);
            dealt += rows;
        }
        deal->fold_of_row[i] = (int32_t)*next[k]++;
    }
}

static void deal_in_runs(slg_deal *deal, slg_twister *twister, int64_t *shares, int64_t *order)
{
    for (size_t i = 0; i < deal->rows; i++) order[i] = (int64_t)i;
    if (twister) slg_shuffle(twister, deal->rows, order);
    list_shares(deal->count, 0, deal->rows, shares);
    for (size_t i = 0; i < deal->rows; i++) deal->fold_of_row[order[i]] = (int32_t)shares[i];
}

slg_status slg_deal_folds(slg_deal *deal, const slg_classes *classes, size_t rows,
                          const slg_options *options, const slg_folds *given, slg_arena *arena,
                          slg_error *err)
{
    *deal = (slg_deal){.count = options->folds, .rows = rows};
    if (given && given->count != 0) return adopt_splits(deal, given, err);
    if (options->fold_ids.values) return adopt_ids(deal, options->fold_ids, arena, err);
    if (deal->count > rows)
        return slg_fail(err, SLG_EINVAL, "%zu rows are too few for %zu folds", rows, deal->count);

    deal->fold_of_row = SLG_TAKE(arena, int32_t, rows);
    int64_t *shares = SLG_TAKE(arena, int64_t, rows);
    int64_t **next = options->stratify ? SLG_TAKE(arena, int64_t *, classes->count) : NULL;
    int64_t *order = options->stratify ? NULL : SLG_TAKE(arena, int64_t, rows);
    SLG_TRY(slg_arena_check(arena, err));
    slg_twister twister, *shuffler = options->solver.shuffle ? &twister : NULL;
    slg_twister_seed(&twister, (uint32_t)options->solver.random_state);
    if (next) deal_by_class(deal, classes, shuffler, shares, next);
    if (order) deal_in_runs(deal, shuffler, shares, order);
    return SLG_OK;
}

slg_status slg_fold_rows(const slg_deal *deal, size_t fold, bool test, slg_arena *arena,
                         slg_array *rows, slg_error *err)
{
    const slg_array given = !deal->given ? (slg_array){.rows = (int64_t)deal->rows}
                            : test       ? deal->given->test_rows[fold]
                                         : deal->given->train_rows[fold];
    int64_t *list = SLG_TAKE(arena, int64_t, given.rows), count = 0;
    SLG_TRY(slg_arena_check(arena, err));
    for (int64_t i = 0; i < given.rows; i++) {
        if (given.ptr) list[count++] = (int64_t)slg_at(given, i, 0);
        else if (((size_t)deal->fold_of_row[i] == fold) == test) list[count++] = i;
    }
    *rows = slg_vector(list, SLG_I64, count);
    return SLG_OK;
}
