/* Which rows can be used, given their missing cells. */
#include "io/table.h"

static bool lacks_target(const slg_table *table, const double *row)
{
    for (size_t slot = table->first_slot[SLG_TARGET]; slot < table->first_slot[SLG_TRIALS]; slot++)
        if (slg_is_missing(row[slot])) return true;
    return false;
}

static slg_status check_missing(const slg_table *table, const slg_column *column, size_t row,
                                slg_error *err)
{
    const int policy = table->layout.missing;
    const char *reason = NULL;
    if (policy == SLG_MISSING_DROP) return SLG_OK;
    if (policy == SLG_MISSING_ERROR) reason = "and --missing error forbids that";
    else if (column->role != SLG_FEATURE)
        reason = "and only a feature can be filled in; --missing drop skips such rows";
    else if (table->purpose != SLG_LEARN && !column->categorical &&
             isnan(table->encoding.features[column->slot].mean))
        reason = "and the model has no mean to fill it with; --missing drop passes over such rows";
    if (!reason) return SLG_OK;
    return slg_fail_at(table, slg_line_of(table, row), column, err, "the cell is missing, %s",
                       reason);
}

slg_status slg_choose_rows(slg_table *table, slg_error *err)
{
    const size_t stride = slg_stride(table), unusable = table->without_target + table->incomplete;
    bool any_missing = false;
    for (size_t slot = 0; slot < stride; slot++)
        any_missing |= table->tallies[slot].missing > 0 && !table->slots[slot]->left_out;
    if (!any_missing) return SLG_OK;
    char *usable = slg_buffer_room(&table->usable, table->rows);
    if (!usable) return slg_out_of_memory(err);

    for (size_t i = 0; i < table->rows; i++) {
        const double *row = slg_row(table, i);
        const bool has_target = !lacks_target(table, row);
        bool complete = true;
        for (size_t slot = 0; has_target && slot < stride; slot++) {
            if (!slg_is_missing(row[slot]) || table->slots[slot]->left_out) continue;
            SLG_TRY(check_missing(table, table->slots[slot], i, err));
            table->slots[slot]->missing++;
            complete = table->layout.missing != SLG_MISSING_DROP;
        }
        usable[i] = has_target && complete;
        table->without_target += !has_target;
        table->incomplete += !complete;
    }
    if (table->without_target + table->incomplete > unusable) table->usable.size = table->rows;
    return SLG_OK;
}

static slg_array role_cells(const slg_table *table, slg_role role)
{
    if (slg_role_count(table, role) == 0) return (slg_array){0};
    return (slg_array){slg_row(table, 0) + table->first_slot[role],
                       SLG_F64,
                       table->rows,
                       slg_role_count(table, role),
                       slg_stride(table),
                       1};
}

static void remove_cells(slg_table *table)
{
    const size_t stride = slg_stride(table), rows = table->rows;
    double *to = slg_row(table, 0);
    table->rows = 0;
    for (size_t i = 0; i < rows; i++) {
        if (!slg_is_usable(table, i)) continue;
        const double *row = slg_row(table, i);
        for (size_t slot = 0; slot < stride; slot++)
            if (!table->slots[slot]->left_out) *to++ = row[slot];
        table->rows++;
    }
    size_t kept = 0;
    for (size_t slot = 0; slot < stride; slot++) {
        slg_column *column = table->slots[slot];
        if (column->left_out) continue;
        table->tallies[kept] = table->tallies[slot];
        table->slots[kept] = column;
        column->slot = kept++;
    }
    for (slg_role role = SLG_TARGET; role <= SLG_ROLE_COUNT; role++)
        table->first_slot[role] -= stride - kept;
}

void slg_pack_rows(slg_table *table)
{
    bool left_out = false, categorical = false;
    for (size_t slot = 0; slot < slg_role_count(table, SLG_FEATURE); slot++) {
        left_out |= table->slots[slot]->left_out != SLG_IN_USE;
        categorical |= table->slots[slot]->categorical && !table->slots[slot]->left_out;
    }
    /* Every row of a stream keeps its place. */
    if (table->purpose != SLG_PREDICT && (left_out || table->usable.size > 0)) remove_cells(table);
    if (categorical || table->usable.size > 0) table->tallies = NULL;

    const bool has_trials = slg_role_count(table, SLG_TRIALS) > 0;
    const bool has_probabilities = slg_role_count(table, SLG_PROBABILITY) > 0;
    table->fields[has_trials || has_probabilities ? SLG_TARGETS : SLG_LABELS] =
        role_cells(table, has_probabilities ? SLG_PROBABILITY : SLG_TARGET);
    table->fields[SLG_WEIGHTS] = role_cells(table, has_trials ? SLG_TRIALS : SLG_WEIGHT);
    table->fields[SLG_OFFSETS] = role_cells(table, SLG_OFFSET);
    table->folds = role_cells(table, SLG_FOLD);
}
