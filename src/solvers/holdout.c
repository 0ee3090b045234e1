#include "solvers/holdout.h"

#include "core/numbers.h"

slg_status slg_holdout_draw(slg_walk *walk, double **held, slg_error *err)
{
    slg_arena *arena = &walk->search->arena;
    const size_t n = walk->rows.count;
    const double fraction = walk->search->settings.validation_fraction;
    *held = SLG_TAKE(arena, double, slg_round_up(n, SLG_PAD));
    double *due = SLG_TAKE(arena, double, slg_max(walk->walker.q, 2));
    SLG_TRY(slg_arena_check(arena, err));

    size_t live = 0, drawn = 0;
    for (size_t i = 0; i < n; i++)
        if (slg_walk_weight(walk, i) > 0) walk->order[live++] = i;
    slg_walk_shuffle(walk, walk->order, live);
    for (size_t t = 0; t < live; t++) {
        const size_t i = walk->order[t], label = (size_t)walk->rows.labels[i];
        due[label] += fraction;
        if (due[label] <= 0.5) continue;
        due[label] -= 1;
        (*held)[i] = slg_walk_weight(walk, i);
        drawn++;
    }
    if (drawn > 0 && drawn < live) return SLG_OK;
    return slg_fail(err, SLG_EINVAL,
                    "with %zu rows, a validation_fraction of %g leaves early_stopping none to %s",
                    live, fraction, drawn ? "train on" : "hold out");
}

static double score_at(const slg_rows *rows, slg_panel z, size_t i, size_t k)
{
    return ((const double *)z.values)[k * z.stride + i] +
           (rows->offsets ? rows->offsets[slg_strip_at(i, k, z.lines)] : 0);
}

static void count_right(const slg_loss_table *kernels, const slg_rows *rows, slg_panel z,
                        slg_tally *tally)
{
    (void)kernels;
    for (size_t i = 0; i < rows->count; i++) {
        if (rows->weights[i] == 0) continue;
        size_t best = z.lines == 1 && score_at(rows, z, i, 0) >= 0;
        for (size_t k = 1; k < z.lines; k++)
            if (score_at(rows, z, i, k) > score_at(rows, z, i, best)) best = k;
        if (best == (size_t)rows->labels[i]) tally->sum += rows->weights[i];
    }
}

slg_status slg_holdout_accuracy(slg_search *search, const double *held, double *accuracy,
                                slg_error *err)
{
    slg_sweep sweep = search->objective->sweep;
    sweep.rows.weights = held;
    slg_tally tally;
    SLG_TRY(slg_sweep_run(&sweep,
                          &(slg_pass){SLG_F64, search->theta, count_right, NULL, .squared = false},
                          &tally, err));
    double total = 0;
    for (size_t i = 0; i < sweep.rows.count; i++) total += held[i];
    *accuracy = tally.sum * (double)sweep.rows.count / total;
    return SLG_OK;
}
