/* Which column is for what: as the settings say, and as a model remembers. */
#include "io/notes.h"
#include "io/table.h"

static slg_status give_role(slg_table *table, slg_column *column, slg_role role, slg_error *err)
{
    if (column->role != SLG_UNUSED || column->dropped)
        return slg_fail(err, SLG_EOPTION, "column %zu (%s) of %s is wanted for both --%s and --%s",
                        column->position + 1, column->name, table->source.name,
                        column->dropped ? "drop" : slg_role_name(column->role),
                        slg_role_name(role));
    column->role = role;
    slg_dictionary_put(&table->layout.columns[role], column->name, column->position);
    return slg_dictionary_check(&table->layout.columns[role], err);
}

static bool has_target(const slg_layout *layout)
{
    return layout->columns[SLG_TARGET].count + layout->columns[SLG_PROBABILITY].count > 0;
}

static bool holds_row_names(const slg_table *table, const slg_column *column)
{
    if (column->position > 0 || !table->dialect.header || table->dialect.width == 1) return false;
    return table->dialect.names[0].length == 0 ||
           slg_choice_number("Unnamed: 0|row.names|rownames|...1", column->name) >= 0;
}

/* ---- From the settings ---- */

static slg_status assign_setting(slg_table *table, slg_role role, slg_error *err)
{
    const slg_dictionary *names = &table->reader->columns[role];
    for (size_t i = 0; i < names->count; i++) {
        slg_column *column = NULL;
        SLG_TRY(slg_find_column(table, slg_role_name(role), slg_dictionary_text(names, i), &column,
                                err));
        column->chosen = true;
        if (!(role == SLG_FEATURE && column->dropped)) SLG_TRY(give_role(table, column, role, err));
    }
    return SLG_OK;
}

/* A level or a column's name may hold an equals sign too. */
static slg_status read_reference(slg_table *table, const char *setting, slg_error *err)
{
    if (!strchr(setting, '='))
        return slg_fail(err, SLG_EOPTION, "--reference is '%s'; it must be COLUMN=LEVEL", setting);
    slg_status status = SLG_EOPTION;
    for (const char *sign = strrchr(setting, '='); sign && status == SLG_EOPTION;
         sign = memrchr(setting, '=', sign - setting)) {
        slg_column *column = NULL;
        const char *name =
            slg_copy_text(&table->arena, slg_trim((slg_span){setting, sign - setting}));
        const char *level = slg_copy_text(&table->arena, slg_trim(slg_span_of(sign + 1)));
        SLG_TRY(slg_arena_check(&table->arena, err));
        status = slg_find_column(table, "reference", name, &column, err);
        if (status == SLG_OK) column->reference = level;
    }
    return status;
}

static slg_status mark_columns(slg_table *table, slg_error *err)
{
    const slg_reader *reader = table->reader;
    slg_column *column = NULL;
    for (size_t i = 0; i < reader->drop.count; i++) {
        SLG_TRY(
            slg_find_column(table, "drop", slg_dictionary_text(&reader->drop, i), &column, err));
        column->dropped = true;
    }
    for (size_t i = 0; i < reader->categorical.count; i++) {
        SLG_TRY(slg_find_column(table, "categorical", slg_dictionary_text(&reader->categorical, i),
                                &column, err));
        column->categorical = column->chosen = true;
    }
    for (size_t i = 0; i < reader->reference.count; i++)
        SLG_TRY(read_reference(table, slg_dictionary_text(&reader->reference, i), err));
    return SLG_OK;
}

static slg_status assume_target(slg_table *table, slg_error *err)
{
    for (slg_column *column = table->columns + table->dialect.width; column-- > table->columns;) {
        if (column->role == SLG_FEATURE && table->purpose == SLG_LEARN) break;
        if (column->role != SLG_UNUSED || column->dropped || holds_row_names(table, column))
            continue;
        table->target_assumed = table->dialect.width > 1;
        return give_role(table, column, SLG_TARGET, err);
    }
    return slg_fail(err, table->purpose == SLG_LEARN ? SLG_EOPTION : SLG_EINVAL,
                    "%s: the last column is in use, so name the target with --target",
                    table->source.name);
}

static slg_status assign_other_features(slg_table *table, slg_error *err)
{
    for (slg_column *column = table->columns; column < table->columns + table->dialect.width;
         column++) {
        if (column->role != SLG_UNUSED || column->dropped) continue;
        if (column->chosen || !holds_row_names(table, column))
            SLG_TRY(give_role(table, column, SLG_FEATURE, err));
        else column->left_out = SLG_ROW_NAMES;
    }
    return SLG_OK;
}

static slg_status assign_to_learn(slg_table *table, slg_error *err)
{
    const bool has_features = !table->is_matrix && !table->only_labels;
    SLG_TRY(mark_columns(table, err));
    for (slg_role role = has_features ? SLG_FEATURE : SLG_TARGET; role < SLG_ROLE_COUNT; role++)
        SLG_TRY(assign_setting(table, role, err));
    if (!has_target(&table->layout)) SLG_TRY(assume_target(table, err));
    if (has_features && table->reader->columns[SLG_FEATURE].count == 0)
        SLG_TRY(assign_other_features(table, err));
    for (slg_column *column = table->columns; column < table->columns + table->dialect.width;
         column++) {
        if (column->role == SLG_FEATURE && column->reference)
            column->categorical = column->chosen = true;
        column->spelled = (column->categorical && column->role == SLG_FEATURE) ||
                          (table->dialect.has_words && table->dialect.has_words[column->position] &&
                           (column->role == SLG_FEATURE || column->role == SLG_FOLD ||
                            slg_holds_labels(table, column)));
    }
    return SLG_OK;
}

/* ---- From a model ---- */

static slg_column *model_column(slg_table *table, const char *name)
{
    if (!table->position_of) return slg_column_named(table, name);
    const size_t i = slg_dictionary_get(&table->model.header, name);
    return i == SLG_NONE || table->position_of[i] == SLG_NONE
               ? NULL
               : &table->columns[table->position_of[i]];
}

static bool goes_by_name(slg_table *table)
{
    if (!table->dialect.header) return false;
    for (size_t f = 0; !table->model.named && f < table->encoding.count; f++)
        if (!slg_column_named(table, table->encoding.features[f].name)) return false;
    return true;
}

/* The file may have the model's columns; or all but the target; or the features alone; or, if the
 * model knows of no target, a last column more. */
static slg_status match_by_position(slg_table *table, slg_error *err)
{
    const slg_layout *model = &table->model;
    const size_t known = model->header.count;
    const slg_dictionary *features = &model->columns[SLG_FEATURE],
                         *target = &model->columns[SLG_TARGET];
    const bool remembers_target = has_target(model);
    const size_t skipped = holds_row_names(table, table->columns) && table->dialect.width != known;
    const size_t width = table->dialect.width - skipped;
    const bool all = width == known || (!remembers_target && width == known + 1);
    const bool no_target = !all && width + 1 == known && target->count == 1;
    if (!all && !no_target && width != features->count)
        return slg_fail(err, SLG_EINVAL,
                        "%s has %zu columns, and no header with the model's names; by position it "
                        "needs the %zu features, or all %zu columns of the file that was fitted",
                        table->source.name, width, features->count, known);
    table->position_of = SLG_TAKE(&table->arena, size_t, known);
    SLG_TRY(slg_arena_check(&table->arena, err));
    for (size_t i = 0, j = skipped; i < known; i++) {
        const char *name = slg_dictionary_text(&model->header, i);
        const bool present = all || (no_target ? slg_dictionary_get(target, name) == SLG_NONE
                                               : slg_dictionary_get(features, name) != SLG_NONE);
        if (!remembers_target && j < table->dialect.width && table->columns[j].role == SLG_TARGET)
            j++;
        table->position_of[i] = present && j < table->dialect.width ? j++ : SLG_NONE;
    }
    if (model->named || table->dialect.header || !all)
        slg_note(&table->notes, "Matched the columns to the model's by position%s.",
                 all         ? ""
                 : no_target ? ", with the target absent"
                             : ", as its features alone");
    return SLG_OK;
}

static slg_status assign_remembered(slg_table *table, slg_role role, slg_error *err)
{
    const slg_dictionary *names = &table->model.columns[role];
    for (size_t i = 0; i < names->count; i++) {
        const char *name = slg_dictionary_text(names, i);
        slg_column *column = model_column(table, name);
        if (column && role == SLG_WEIGHT) slg_note(&table->notes, "Weighted the rows by %s.", name);
        if (column) SLG_TRY(give_role(table, column, role, err));
        else if (role != SLG_WEIGHT && !(role == SLG_TARGET && table->only_labels))
            return slg_fail(err, SLG_EINVAL, "%s has no column '%.*s', which %s%s",
                            table->source.name, SLG_QUOTE(slg_span_of(name)),
                            role == SLG_TARGET ? "is the model's target" : "the model needs",
                            slg_advise(&table->layout.header, name).text);
    }
    return SLG_OK;
}

static slg_status assign_like_model(slg_table *table, slg_error *err)
{
    const bool predicting = table->purpose == SLG_PREDICT;
    const bool has_features = !table->is_matrix && !table->only_labels;
    for (slg_role role = SLG_TARGET; role < SLG_FOLD; role++)
        if (!predicting || role == SLG_OFFSET || role == SLG_TARGET)
            SLG_TRY(assign_setting(table, role, err));
    if (has_features && !goes_by_name(table)) SLG_TRY(match_by_position(table, err));
    if (predicting && has_target(&table->layout)) { /* it was only needed to place the others */
        table->columns[slg_dictionary_tag(&table->layout.columns[SLG_TARGET], 0)].role = SLG_UNUSED;
        slg_dictionary_free(&table->layout.columns[SLG_TARGET]);
    }
    const bool told_target = has_target(&table->layout);
    for (slg_role role = has_features ? SLG_FEATURE : SLG_TARGET; role < SLG_ROLE_COUNT; role++) {
        const bool about_target = role == SLG_TARGET || role == SLG_PROBABILITY;
        const bool needed = role == SLG_FEATURE || role == SLG_OFFSET || !predicting;
        if (needed && table->layout.columns[role].count == 0 &&
            !(about_target && (told_target || table->format == SLG_LIBSVM)))
            SLG_TRY(assign_remembered(table, role, err));
    }
    if (!predicting && !has_target(&table->layout)) SLG_TRY(assume_target(table, err));
    for (slg_column *column = table->columns; column < table->columns + table->dialect.width;
         column++)
        column->categorical = column->spelled =
            slg_holds_labels(table, column) && !table->numeric_classes;
    for (size_t f = 0; has_features && f < table->encoding.count; f++) {
        slg_column *column =
            &table->columns[slg_dictionary_tag(&table->layout.columns[SLG_FEATURE], f)];
        column->categorical = column->spelled = table->encoding.features[f].categorical;
    }
    return SLG_OK;
}

/* ---- Both ---- */

static slg_status assign_kept(slg_table *table, slg_error *err)
{
    const slg_dictionary *keep = &table->reader->keep;
    if (keep->count > 0 && table->format != SLG_DELIMITED)
        return slg_fail(err, SLG_EOPTION, "--keep needs delimited text, and %s is not",
                        table->source.name);
    for (size_t i = 0; i < keep->count; i++) {
        slg_column *column = NULL;
        SLG_TRY(slg_find_column(table, "keep", slg_dictionary_text(keep, i), &column, err));
        column->kept = true;
        slg_dictionary_put(&table->kept, column->name, column->position);
    }
    return slg_dictionary_check(&table->kept, err);
}

static void assign_slots(slg_table *table)
{
    size_t slot = 0;
    for (slg_role role = SLG_FEATURE; role < SLG_ROLE_COUNT; role++) {
        const slg_dictionary *names = &table->layout.columns[role];
        table->first_slot[role] = slot;
        for (size_t i = 0; i < names->count; i++, slot++) {
            table->slots[slot] = &table->columns[slg_dictionary_tag(names, i)];
            table->slots[slot]->slot = slot;
        }
    }
    table->first_slot[SLG_ROLE_COUNT] = slot;
}

slg_status slg_assign_roles(slg_table *table, slg_error *err)
{
    SLG_TRY(slg_make_columns(table, err));
    slg_status status =
        (table->purpose == SLG_LEARN ? assign_to_learn : assign_like_model)(table, err);
    if (status == SLG_OK && table->purpose == SLG_PREDICT) status = assign_kept(table, err);
    /* A name may have gone unfound for want of memory. */
    SLG_TRY(slg_buffer_check(&table->scratch, err));
    SLG_TRY(slg_dictionary_check(&table->loose_names, err));
    SLG_TRY(status);
    assign_slots(table);
    if (slg_role_count(table, SLG_TARGET) == 0 || slg_role_count(table, SLG_PROBABILITY) == 0)
        return SLG_OK;
    return slg_fail(err, SLG_EOPTION, "give --target or --probabilities, not both");
}
