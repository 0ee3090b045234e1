/* A table as the engine's data: whole, split, or fold by fold. */
#include "core/parallel.h"
#include "data/data.h"
#include "io/notes.h"

#include <stdlib.h>

struct slg_design {
    const slg_table *table;
    slg_encoding learned, borrowed; /* a fold borrows the levels of its design */
    const slg_encoding *encoding;   /* one of those, or the model's */
    slg_unseen *unseen;
    slg_matrix matrix;
    slg_data *train, *test; /* views; NULL without a list of rows */
    slg_array train_rows;
    slg_report *report;
    slg_folds folds;
    slg_arena arena;
};

static slg_status check_rows(const slg_table *table, slg_array rows, slg_error *err)
{
    if (!rows.ptr) return SLG_OK;
    if ((unsigned)rows.type >= SLG_TEXT || rows.cols != 1 || rows.rows < 0)
        return slg_fail(err, SLG_EINVAL, "a list of rows must be a vector of numbers");
    for (int64_t i = 0; i < rows.rows; i++)
        if (!(slg_at(rows, i, 0) >= 0 && slg_at(rows, i, 0) < (double)table->rows))
            return slg_fail(err, SLG_EINVAL, "there is no row %.0f in a table of %zu",
                            slg_at(rows, i, 0), table->rows);
    return SLG_OK;
}

/* A copy of `rows`; if they count through `within`, as the rows of the table that they are. */
static slg_array table_rows(slg_array rows, slg_array within, slg_arena *arena)
{
    int64_t *list = rows.ptr ? SLG_TAKE(arena, int64_t, rows.rows) : NULL;
    for (int64_t i = 0; list && i < rows.rows; i++) {
        list[i] = (int64_t)slg_at(rows, i, 0);
        if (within.ptr) list[i] = (int64_t)slg_at(within, list[i], 0);
    }
    return slg_vector(list, SLG_I64, rows.rows);
}

/* A fold of `whole` has the terms of that design, and means of its own. */
static slg_status choose_encoding(slg_design *design, const slg_design *whole, slg_error *err)
{
    const slg_table *table = design->table;
    design->encoding = table->purpose == SLG_LEARN ? &design->learned : &table->encoding;
    if (table->purpose != SLG_LEARN) return SLG_OK;
    if (!whole) return slg_learn_encoding(table, design->train_rows, &design->learned, err);
    design->encoding = &design->borrowed;
    design->borrowed = whole->learned;
    return slg_relearn_means(table, design->train_rows, &design->borrowed, &design->arena, err);
}

static slg_status encode(slg_design *design, slg_array train, slg_array test,
                         const slg_design *whole, slg_error *err)
{
    const slg_table *table = design->table;
    const slg_array within = whole ? whole->train_rows : (slg_array){0};
    design->train_rows = train = table_rows(train, within, &design->arena);
    test = table_rows(test, within, &design->arena);
    SLG_TRY(slg_arena_check(&design->arena, err));
    SLG_TRY(choose_encoding(design, whole, err));
    design->unseen = SLG_TAKE(&design->arena, slg_unseen, design->encoding->count);
    SLG_TRY(slg_arena_check(&design->arena, err));
    SLG_TRY(slg_matrix_build(&design->matrix, table, design->encoding, design->unseen, err));
    if (train.ptr) SLG_TRY(slg_data_subset(design->matrix.data, train, &design->train, err));
    return test.ptr ? slg_data_subset(design->matrix.data, test, &design->test, err) : SLG_OK;
}

static slg_status make_fold(void *context, slg_array train_rows, slg_array test_rows,
                            const slg_data **train, const slg_data **test, void **fold,
                            slg_error *err)
{
    const slg_design *whole = context;
    slg_design *design = calloc(1, sizeof *design);
    *fold = NULL;
    if (!design) return slg_out_of_memory(err);
    design->table = whole->table;
    fenv_t host;
    slg_hold_environment(&host);
    const slg_status status = encode(design, train_rows, test_rows, whole, err);
    slg_restore_environment(&host);
    if (status != SLG_OK) {
        slg_design_free(design);
        return status;
    }
    *train = design->train;
    *test = design->test;
    *fold = design;
    return SLG_OK;
}

static void release_fold(void *context, void *fold)
{
    (void)context;
    slg_design_free(fold);
}

/* Numbers the folds that the training rows have, in the order of their levels. */
static slg_status describe_folds(slg_design *design, slg_error *err)
{
    const slg_table *targets = slg_targets(design->table);
    const slg_array cells = design->table->folds, rows = design->train_rows;
    const size_t count = rows.ptr ? rows.rows : cells.rows;
    const size_t levels = targets->slots[targets->first_slot[SLG_FOLD]]->words.count;
    int64_t *ids = SLG_TAKE(&design->arena, int64_t, count);
    int64_t *number = SLG_TAKE(&design->arena, int64_t, levels + 1);
    SLG_TRY(slg_arena_check(&design->arena, err));
    for (size_t i = 0; i < count; i++) {
        const size_t row = rows.ptr ? (size_t)slg_at(rows, i, 0) : i;
        ids[i] = slg_word_in(slg_at(cells, row, 0));
        number[ids[i] + 1] = 1;
    }
    for (size_t level = 0; level < levels; level++) number[level + 1] += number[level];
    for (size_t i = 0; i < count; i++) ids[i] = number[ids[i]];
    return slg_report_set(design->report, "fold_ids", slg_vector(ids, SLG_I64, count), err);
}

static slg_status describe(slg_design *design, slg_error *err)
{
    const slg_table *table = design->table;
    const slg_layout *layout =
        table->purpose == SLG_LEARN ? &slg_targets(table)->layout : &table->model;
    SLG_TRY(slg_report_create(&design->report, err));
    SLG_TRY(slg_describe_reading(table, design->encoding, design->unseen, design->report, err));
    if (table->folds.ptr) SLG_TRY(describe_folds(design, err));
    return slg_encoding_write(layout, design->encoding, design->report, err);
}

slg_status slg_table_encode(const slg_table *table, slg_array train_rows, slg_array test_rows,
                            slg_design **out, slg_error *err)
{
    if (out) *out = NULL;
    if (!table || !out) return slg_fail(err, SLG_EINVAL, "table and out must not be NULL");
    if (test_rows.ptr && !train_rows.ptr)
        return slg_fail(err, SLG_EINVAL, "test rows need a list of training rows");
    SLG_TRY(check_rows(table, train_rows, err));
    SLG_TRY(check_rows(table, test_rows, err));
    slg_design *design = calloc(1, sizeof *design);
    if (!design) return slg_out_of_memory(err);
    design->table = table;
    design->folds = (slg_folds){.make = make_fold, .release = release_fold, .context = design};
    fenv_t host;
    slg_hold_environment(&host);
    slg_status status = encode(design, train_rows, test_rows, NULL, err);
    if (status == SLG_OK) status = describe(design, err);
    slg_restore_environment(&host);
    if (status == SLG_OK) *out = design;
    else slg_design_free(design);
    return status;
}

const slg_folds *slg_design_folds(const slg_design *design)
{
    for (size_t f = 0; design && f < design->learned.count; f++)
        if (!design->learned.features[f].categorical && design->learned.features[f].marks_missing)
            return &design->folds;
    return NULL;
}

void slg_design_free(slg_design *design)
{
    if (!design) return;
    slg_data_free(design->train);
    slg_data_free(design->test);
    slg_matrix_free(&design->matrix);
    slg_encoding_free(&design->learned);
    slg_report_free(design->report);
    slg_arena_free(&design->arena);
    free(design);
}

const slg_data *slg_design_data(const slg_design *design)
{
    if (!design) return NULL;
    return design->train ? design->train : design->matrix.data;
}

const slg_data *slg_design_test_data(const slg_design *design)
{
    return design ? design->test : NULL;
}
slg_array slg_design_matrix(const slg_design *design)
{
    return design ? design->matrix.dense : (slg_array){0};
}

void slg_design_sparse(const slg_design *design, slg_array parts[3])
{
    const slg_data none = {0};
    const slg_data *data = design && design->matrix.data->sparse ? design->matrix.data : &none;
    parts[0] = data->starts;
    parts[1] = data->indices;
    parts[2] = data->X;
}

const slg_report *slg_design_report(const slg_design *design)
{
    return design ? design->report : NULL;
}

slg_status slg_design_attach(const slg_design *design, slg_model *model, slg_error *err)
{
    if (!design || !model) return slg_fail(err, SLG_EINVAL, "design and model must not be NULL");
    slg_array value = {0};
    SLG_TRY(slg_report_get(slg_model_report(model), "coef", &value, err));
    if ((size_t)value.cols != design->encoding->terms)
        return slg_fail(err, SLG_EINVAL, "the model has %lld terms, and the design has %zu",
                        (long long)value.cols, design->encoding->terms);
    if (slg_report_get(design->report, "terms", &value, NULL) == SLG_OK)
        SLG_TRY(slg_model_set(model, "terms", value, err));
    SLG_TRY(slg_report_get(design->report, "encoding", &value, err));
    return slg_model_set(model, "encoding", value, err);
}
