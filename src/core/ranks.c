#include "core/ranks.h"

slg_status slg_ranks_sum(const slg_ranks *ranks, double *buffer, size_t count, slg_error *err)
{
    if (!slg_distributed(ranks) || ranks->sum(ranks->context, buffer, count) == 0) return SLG_OK;
    return slg_fail(err, SLG_ECOMM, "the sum over ranks failed on rank %d", ranks->rank);
}

/* Bisects on the rank number, so that it needs no memory, which may be what has run out. */
static slg_status lowest_failed_rank(const slg_ranks *ranks, bool failed, int *lowest,
                                     slg_error *err)
{
    int low = 0, high = ranks->size - 1;
    while (low < high) {
        const int middle = (low + high) / 2;
        double failures_below = failed && ranks->rank <= middle;
        SLG_TRY(slg_ranks_sum(ranks, &failures_below, 1, err));
        if (failures_below > 0) high = middle;
        else low = middle + 1;
    }
    *lowest = low;
    return SLG_OK;
}

slg_status slg_ranks_agree(const slg_ranks *ranks, slg_status status, slg_error *err)
{
    if (!slg_distributed(ranks) || status == SLG_ECOMM) return status;
    double failures = status != SLG_OK;
    SLG_TRY(slg_ranks_sum(ranks, &failures, 1, err));
    if (failures == 0) return status;

    int speaker = 0;
    SLG_TRY(lowest_failed_rank(ranks, status != SLG_OK, &speaker, err));
    enum { LENGTH = sizeof err->message };
    double broadcast[LENGTH + 1] = {0};
    if (ranks->rank == speaker) {
        for (size_t i = 0; err && i < LENGTH - 1 && err->message[i]; i++)
            broadcast[i] = (unsigned char)err->message[i];
        broadcast[LENGTH] = status;
    }
    SLG_TRY(slg_ranks_sum(ranks, broadcast, LENGTH + 1, err));
    char message[LENGTH];
    for (size_t i = 0; i < LENGTH; i++) message[i] = (char)(unsigned char)broadcast[i];
    const slg_status shared = (slg_status)broadcast[LENGTH];
    return slg_fail(err, shared != SLG_OK ? shared : SLG_ECOMM, "rank %d: %s", speaker, message);
}

slg_status slg_ranks_gather(const slg_ranks *ranks, const double *values, size_t count,
                            slg_arena *arena, slg_gathered *all, slg_error *err)
{
    const int size = slg_distributed(ranks) ? ranks->size : 1, rank = size > 1 ? ranks->rank : 0;
    double *counts = SLG_TAKE(arena, double, size);
    SLG_TRY(slg_ranks_check(ranks, arena, err));
    counts[rank] = (double)count;
    SLG_TRY(slg_ranks_sum(ranks, counts, size, err));
    *all = (slg_gathered){0};
    for (int r = 0; r < size; r++) {
        if (r == rank) all->before = all->count;
        all->count += (size_t)counts[r];
    }
    all->values = SLG_TAKE(arena, double, all->count);
    SLG_TRY(slg_ranks_check(ranks, arena, err));
    for (size_t i = 0; i < count; i++) all->values[all->before + i] = values[i];
    return slg_ranks_sum(ranks, all->values, all->count, err);
}
