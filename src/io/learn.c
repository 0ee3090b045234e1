/* An encoding, from the training rows alone. */
#include "io/matrix.h"

#include <stdlib.h>

static slg_status choose_baseline(const slg_table *table, const slg_column *column,
                                  slg_feature *feature, slg_error *err)
{
    const slg_levels *levels = &feature->levels;
    slg_buffer scratch = {0};
    size_t baseline = column->reference ? slg_levels_match(levels, column->reference,
                                                           table->layout.letter_case, &scratch)
                                        : 0;
    const slg_status status = slg_buffer_check(&scratch, err);
    slg_buffer_free(&scratch);
    SLG_TRY(status);
    /* A rare level may be absent from some rows; from all of them, it is a mistake. */
    if (baseline == SLG_NONE && slg_dictionary_get(&column->words, column->reference) == SLG_NONE)
        return slg_fail(err, SLG_EOPTION, "--reference: column %.60s has no level '%.60s'%s",
                        column->name, column->reference,
                        slg_advise(&column->words, column->reference).text);
    if (table->reader->coding == SLG_CODING_TREATMENT)
        feature->baseline = baseline == SLG_NONE ? 0 : baseline;
    return SLG_OK;
}

static slg_status learn_feature(const slg_table *table, const slg_column *column,
                                const slg_tally *tally, slg_encoding *encoding, slg_error *err)
{
    size_t levels = 0, cells = tally->numbers;
    for (size_t w = 0; w < tally->words; w++) {
        levels += tally->uses[w] > 0;
        cells += tally->uses[w];
    }
    if (cells == 0 || (!column->chosen && slg_is_free_text(levels, cells))) return SLG_OK;
    slg_feature *feature = &encoding->features[encoding->count++];
    *feature = (slg_feature){column->name,       column->slot, column->categorical,
                             tally->missing > 0, tally->mean,  .baseline = SLG_NONE};
    for (size_t w = 0; w < tally->words; w++)
        if (tally->uses[w] > 0)
            SLG_TRY(slg_levels_add(&feature->levels, slg_dictionary_text(&column->words, w),
                                   table->layout.letter_case, err));
    if (column->categorical) SLG_TRY(choose_baseline(table, column, feature, err));
    encoding->terms += slg_feature_terms(feature);
    return SLG_OK;
}

slg_status slg_learn_encoding(const slg_table *table, slg_array rows, slg_encoding *encoding,
                              slg_error *err)
{
    *encoding = (slg_encoding){.terms = table->terms};
    if (table->is_matrix) return SLG_OK;
    const size_t count = slg_role_count(table, SLG_FEATURE);
    encoding->features = calloc(count + 1, sizeof *encoding->features);
    if (!encoding->features) return slg_out_of_memory(err);
    slg_arena arena = {0};
    slg_tally *tallies = table->tallies;
    slg_status status =
        rows.ptr || !tallies ? slg_tally_rows(table, rows, &arena, &tallies, err) : SLG_OK;
    for (size_t slot = 0; status == SLG_OK && slot < count; slot++)
        status = learn_feature(table, table->slots[slot], &tallies[slot], encoding, err);
    slg_arena_free(&arena);
    if (status != SLG_OK || encoding->terms > 0) return status;
    if (table->dialect.width == 1)
        return slg_fail(err, SLG_EINVAL, "%s has only one column; if it has more, give --separator",
                        table->source.name);
    return slg_fail(err, SLG_EINVAL,
                    "%s has no column to learn from. Identifiers, free text and empty columns are "
                    "left out unless --features names them",
                    table->source.name);
}

slg_status slg_relearn_means(const slg_table *table, slg_array rows, slg_encoding *encoding,
                             slg_arena *arena, slg_error *err)
{
    slg_tally *tallies = NULL;
    slg_feature *features = SLG_TAKE(arena, slg_feature, encoding->count);
    SLG_TRY(slg_arena_check(arena, err));
    SLG_TRY(slg_tally_rows(table, rows, arena, &tallies, err));
    for (size_t f = 0; f < encoding->count; f++) {
        features[f] = encoding->features[f];
        features[f].mean = tallies[features[f].slot].mean;
    }
    encoding->features = features;
    return SLG_OK;
}
