/* Rows to train on and rows to test on. */
#include "core/parallel.h"
#include "model/labels.h"
#include "model/shuffle.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct claim {
    double strength;
    size_t stratum;
} claim;

static int by_falling_strength(const void *left, const void *right)
{
    const claim *a = left, *b = right;
    if (a->strength != b->strength) return a->strength < b->strength ? 1 : -1;
    return (a->stratum > b->stratum) - (a->stratum < b->stratum);
}

/* By largest remainders, except that a stratum gives up its last training row only if it must. */
static void share_out(const slg_classes *strata, int64_t rows, int64_t test_rows, claim *claims,
                      int64_t *quotas)
{
    int64_t left = test_rows;
    for (size_t k = 0; k < strata->count; k++) {
        const double share = strata->rows[k] * (double)test_rows / (double)rows;
        quotas[k] = (int64_t)share;
        left -= quotas[k];
        claims[k] = (claim){share - floor(share) - (floor(share) + 1 >= strata->rows[k]), k};
    }
    qsort(claims, strata->count, sizeof *claims, by_falling_strength);
    for (int64_t i = 0; i < left; i++) quotas[claims[i].stratum]++;
}

/* Moves the first rows of each stratum, up to its quota, to the front. */
static slg_status stratify(int64_t test_rows, slg_array labels, int64_t *order, slg_arena *arena,
                           slg_error *err)
{
    slg_classes strata;
    SLG_TRY(slg_classes_of_labels(&strata, labels, (slg_array){0}, 1, arena, err));
    claim *claims = SLG_TAKE(arena, claim, strata.count);
    int64_t *quotas = SLG_TAKE(arena, int64_t, strata.count);
    int64_t *train = SLG_TAKE(arena, int64_t, labels.rows - test_rows);
    SLG_TRY(slg_arena_check(arena, err));
    share_out(&strata, labels.rows, test_rows, claims, quotas);

    size_t tested = 0, trained = 0;
    for (int64_t i = 0; i < labels.rows; i++) {
        if (quotas[strata.of_row[order[i]]]-- > 0) order[tested++] = order[i];
        else train[trained++] = order[i];
    }
    memcpy(order + tested, train, trained * sizeof *order);
    return SLG_OK;
}

slg_status slg_split(int64_t rows, int64_t test_rows, uint32_t seed, slg_array strata,
                     int64_t *order, slg_error *err)
{
    if (test_rows < 0 || test_rows > rows)
        return slg_fail(err, SLG_EINVAL, "cannot test on %" PRId64 " of %" PRId64 " rows",
                        test_rows, rows);
    if (strata.ptr && strata.rows != rows)
        return slg_fail(err, SLG_EINVAL, "there are %" PRId64 " strata for %" PRId64 " rows",
                        strata.rows, rows);
    if (rows == 0) return SLG_OK;
    if (!order) return slg_fail(err, SLG_EINVAL, "order must not be NULL");
    slg_twister twister;
    slg_twister_seed(&twister, seed);
    for (int64_t i = 0; i < rows; i++) order[i] = i;
    slg_shuffle(&twister, rows, order);
    if (!strata.ptr) return SLG_OK;

    slg_scope scope;
    slg_enter(&scope, 1);
    slg_arena arena = {0};
    const slg_status status = stratify(test_rows, strata, order, &arena, err);
    slg_arena_free(&arena);
    slg_leave(&scope);
    return status;
}
