/* Transposing by a counting sort, in which each part of the lines has its own counts. An entry that
 * went straight to its place in a large matrix would miss the cache. So it goes to its band, a run
 * of the new lines, and then each band is put in order while it is in cache. */
#include "core/numbers.h"
#include "core/parallel.h"
#include "data/data.h"

#include <string.h>

enum { BAND_ENTRIES = 1 << 14, FEW_BANDS = 256, CACHED_ENTRIES = 1 << 16 };

typedef struct transposition {
    const slg_sparse *X;
    slg_sparse *T;
    size_t parts, bands;
    size_t room; /* the most entries in a band of several lines */
    int bits; /* of an index of T; those above hold its line within the band, until it is sorted */
    uint32_t *places;  /* parts x width: counts by line of T, then places within each band */
    uint32_t *band_of; /* each line of T */
    struct band {
        size_t begin, first; /* its first entry and line */
    } * band;
    slg_sparse scratch; /* `room` entries for each worker */
} transposition;

static void count_part(void *context, size_t part, int worker)
{
    (void)worker;
    const transposition *t = context;
    const slg_sparse X = *t->X;
    const slg_range lines = slg_sparse_part(&X, 1, part, t->parts);
    uint32_t *counts = t->places + part * t->T->lines;
    for (size_t i = lines.begin; i < lines.end; i++)
        for (size_t e = X.begin[i], end = X.end[i]; e < end; e++) counts[X.index[e]]++;
}

static void draw_bands(transposition *t)
{
    const slg_sparse T = *t->T;
    const size_t parts = t->parts, most_lines = (size_t)1 << (32 - t->bits);
    size_t bands = 0;
    for (size_t j = 0; j < T.lines; j++) {
        size_t end = T.end[j] = T.begin[j];
        for (size_t part = 0; part < parts; part++) end += t->places[part * T.lines + j];
        T.begin[j + 1] = end;
        if (bands == 0 || end - t->band[bands - 1].begin > t->room ||
            j - t->band[bands - 1].first == most_lines)
            t->band[bands++] = (struct band){T.begin[j], j};
        t->band_of[j] = (uint32_t)(bands - 1);
    }
    t->band[t->bands = bands] = (struct band){T.begin[T.lines], T.lines};
}

static void place_parts(const transposition *t)
{
    for (size_t b = 0; b < t->bands; b++) {
        uint32_t place = 0;
        for (size_t part = 0; part < t->parts; part++) {
            uint32_t *counts = t->places + part * t->T->lines, count = 0;
            for (size_t j = t->band[b].first; j < t->band[b + 1].first; j++) count += counts[j];
            counts[b] = place;
            place += count;
        }
    }
}

static void scatter_part(void *context, size_t part, int worker)
{
    (void)worker;
    const transposition t = *(const transposition *)context;
    const slg_sparse X = *t.X, T = *t.T;
    const slg_range lines = slg_sparse_part(&X, 1, part, t.parts);
    uint32_t *places = t.places + part * T.lines;
    for (size_t i = lines.begin; i < lines.end; i++)
        for (size_t e = X.begin[i], end = X.end[i]; e < end; e++) {
            const size_t j = X.index[e], b = t.band_of[j], to = t.band[b].begin + places[b]++;
            __builtin_prefetch(T.index + to + 16, 1);
            __builtin_prefetch(T.value + to + 8, 1);
            T.index[to] = (uint32_t)(i | (j - t.band[b].first) << t.bits);
            T.value[to] = X.value[e];
        }
}

static void sort_band(const transposition *t, const struct band *band, int worker)
{
    const slg_sparse T = *t->T;
    const size_t count = band[1].begin - band->begin, bits = t->bits;
    size_t *end = T.end + band->first;
    if (band[1].first == band->first + 1) {
        *end += count;
        return;
    }
    const size_t own = worker * t->room;
    const uint32_t *index =
        memcpy(t->scratch.index + own, T.index + band->begin, count * sizeof *index);
    const double *value =
        memcpy(t->scratch.value + own, T.value + band->begin, count * sizeof *value);
    for (size_t e = 0; e < count; e++) {
        const size_t line = (size_t)index[e] >> bits, to = end[line]++;
        T.index[to] = (uint32_t)(index[e] - (line << bits));
        T.value[to] = value[e];
    }
}

static void sort_part(void *context, size_t part, int worker)
{
    const transposition *t = context;
    const slg_range bands = slg_part(t->bands, 1, part, slg_min(t->bands, FEW_BANDS));
    for (size_t b = bands.begin; b < bands.end; b++) sort_band(t, &t->band[b], worker);
}

static slg_status transpose(transposition *t, int threads, slg_arena *arena, slg_arena *scratch,
                            slg_error *err)
{
    const size_t entries = t->X->begin[t->X->lines], width = t->T->lines;
    t->parts = slg_min(threads, 1 + entries / (width + 1));
    t->room = entries > CACHED_ENTRIES ? slg_max(BAND_ENTRIES, entries / FEW_BANDS) : 0;
    while (t->X->lines > (size_t)1 << t->bits) t->bits++;
    t->places = SLG_TAKE(scratch, uint32_t, t->parts * width);
    t->band_of = SLG_BLANK(scratch, uint32_t, width);
    t->band = SLG_BLANK(scratch, struct band, width + 1);
    slg_sparse_take_entries(&t->scratch, threads * t->room, scratch);
    SLG_TRY(slg_arena_check(scratch, err));
    SLG_TRY(slg_arena_check(arena, err));

    slg_parallel(threads, t->parts, count_part, t);
    draw_bands(t);
    place_parts(t);
    slg_sparse_take_entries(t->T, t->T->begin[width], arena);
    SLG_TRY(slg_arena_check(arena, err));
    slg_parallel(threads, t->parts, scatter_part, t);
    slg_parallel(t->room > 0 ? threads : 1, slg_min(t->bands, FEW_BANDS), sort_part, t);
    return SLG_OK;
}

slg_status slg_sparse_transpose(const slg_sparse *X, size_t width, int threads, slg_arena *arena,
                                slg_sparse *transposed, slg_error *err)
{
    slg_arena scratch = {0};
    slg_sparse_take_lines(transposed, width, arena);
    const slg_status status = transpose(&(transposition){.X = X, .T = transposed},
                                        slg_sparse_threads(X, threads), arena, &scratch, err);
    slg_arena_free(&scratch);
    return status;
}
