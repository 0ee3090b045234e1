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
