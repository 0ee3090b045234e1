#include "io/runs.h"

#include "core/numbers.h"

#include <math.h>

void slg_runs_start(slg_runs *runs, const slg_text_kernels *kernels, const char *text, char decimal)
{
    runs->kernels = kernels;
    runs->text = text;
    runs->decimal = decimal;
    runs->next = runs->window.count = 0;
    memset(runs->window.stops, 0, sizeof runs->window.stops);
}

/* Makes `next` the cell at the cursor, if there can be a window on it. */
static bool find_cell(slg_runs *runs, const slg_cursor *cursor)
{
    slg_window *w = &runs->window;
    while (runs->next < w->count && w->text + w->ends[runs->next] + 1 < cursor->at) runs->next++;
    if (runs->next < w->count) return true;
    if (cursor->at - runs->text < SLG_WINDOW_REACH) return false;
    w->text = cursor->at;
    runs->kernels->read_window(w, cursor->end - cursor->at, cursor->separator, runs->decimal);
    runs->next = 0;
    return w->count > 0;
}

/* The first stop from cell `first` on, or `end` if that comes sooner. */
static size_t next_stop(const slg_window *w, size_t first, size_t end)
{
    for (size_t i = first; i < end; i = slg_round_up(i + 1, 64)) {
        const uint64_t ahead = w->stops[i / 64] >> i % 64;
        if (ahead) return slg_min(i + __builtin_ctzll(ahead), end);
    }
    return end;
}

size_t slg_read_run(slg_runs *runs, slg_cursor *cursor, double *values, size_t count, bool *last)
{
    if (!find_cell(runs, cursor)) return 0;
    const slg_window *w = &runs->window;
    const size_t first = runs->next, limit = slg_min(first + count, w->count);
    size_t end = next_stop(w, first, limit);
    if (end < limit && !isnan(w->values[end]) &&
        slg_end_cell(cursor, w->text + w->ends[end + 1], last))
        end++;
    else cursor->at = w->text + w->ends[end] + 1;
    memcpy(values, w->values + first, (end - first) * sizeof *values);
    runs->next = end;
    return end - first;
}
