/* A file in memory, and the steps that bring it there:
 *
 *     open (format, dialect, roles) -> fill (cells) -> settle (types, rows, classes)
 *
 * A stream repeats the last two for each batch. */
#ifndef SLG_IO_TABLE_H
#define SLG_IO_TABLE_H

#include "core/numbers.h"
#include "io/dialect.h"
#include "io/encoding.h"
#include "io/npy.h"
#include "io/pieces.h"

#include <math.h>

/* ---- Cells: a double that is a number, or a NaN that carries the number of a word ---- */

#define SLG_NAN_BITS 0x7FF8000000000000U

/* SLG_NONE makes the missing cell. */
static inline double slg_word_cell(size_t word)
{
    const uint64_t bits = SLG_NAN_BITS | (uint32_t)(word + 1);
    double cell = 0;
    memcpy(&cell, &bits, sizeof cell);
    return cell;
}

/* Of a cell that is NaN. */
static inline size_t slg_word_in(double cell)
{
    uint64_t bits = 0;
    memcpy(&bits, &cell, sizeof bits);
    return (size_t)(uint32_t)bits - 1;
}

static inline bool slg_is_missing(double cell)
{
    return isnan(cell) && slg_word_in(cell) == SLG_NONE;
}

/* ---- Tables ---- */

/* Why a column is left out. */
enum slg_reason {
    SLG_IN_USE,
    SLG_ROW_NAMES,
    SLG_IDENTIFIER,
    SLG_FREE_TEXT,
    SLG_NO_VALUES,
    SLG_UNFIT
};

typedef struct slg_column {
    const char *name;
    size_t position, slot; /* in the file, and in a row of cells */
    slg_role role;
    bool chosen;      /* by a setting, so it is not left out */
    bool categorical; /* declared so, or found to be */
    bool spelled;     /* its numbers are read as words too, to keep their spelling */
    bool kept, dropped;
    enum slg_reason left_out;
    bool has_lookalike;     /* another name differs from its own only in case or spacing */
    const char *reference;  /* the baseline level that a setting names */
    slg_dictionary words;   /* tagged with their first line; once settled, the sorted levels */
    const size_t *level_of; /* each word as it was read; NULL unless levels were learned */
    size_t missing;         /* cells, in rows that have a target */
} slg_column;

/* What a column holds in some rows. */
typedef struct slg_tally {
    size_t numbers, missing;
    size_t words, *uses; /* of each word */
    double mean;
} slg_tally;

typedef enum slg_purpose { SLG_LEARN, SLG_TEST, SLG_PREDICT } slg_purpose;

struct slg_table {
    const slg_reader *reader;
    slg_purpose purpose;
    bool only_labels; /* this is the `labels` of another table */
    slg_layout model; /* the next three are the model's, unless the purpose is to learn */
    slg_encoding encoding;
    slg_levels classes;
    bool numeric_classes;

    slg_source source;
    slg_format format;
    bool ended;
    slg_dialect dialect;
    slg_pieces pieces;
    slg_npy npy;

    slg_layout layout;
    slg_column *columns;                   /* layout.header.count of them */
    slg_column **slots;                    /* those with a role, in the order of the roles */
    size_t first_slot[SLG_ROLE_COUNT + 1]; /* of each role; the last is the length of a row */
    slg_dictionary kept;                   /* tagged with their positions */
    slg_dictionary loose_names;
    size_t *position_of; /* each column of the model's header, where they go by position */
    bool target_assumed;

    size_t rows, rows_read;
    slg_buffer cells;
    double *sums; /* delimited text: of each slot's numbers as they were read, then their counts */
    slg_buffer lines;     /* slg_line_mark */
    slg_buffer kept_text; /* the kept cells in the order of the file, each ended by a NUL */
    slg_buffer usable;    /* a byte for each row read; empty if all are */
    slg_tally *tallies;   /* of each slot, while they hold for all the rows */
    slg_array fields[SLG_CLASSES + 1];
    slg_dictionary label_values; /* unusual numbers among the labels read so far */
    slg_array folds;             /* cells, each a level of the "fold" column */
    size_t reference_class;

    bool is_matrix; /* the features are terms already, and not among the cells */
    size_t terms;
    slg_array dense;
    slg_buffer starts, indices, values; /* compressed rows; or `values` alone, behind `dense` */
    size_t least_index, most_index, ignored_values;
    slg_table *labels;

    slg_dictionary notes;
    size_t without_target, incomplete;
    slg_buffer scratch;
    slg_arena arena, batch_arena;
};

static inline size_t slg_stride(const slg_table *table)
{
    return table->first_slot[SLG_ROLE_COUNT];
}

static inline size_t slg_role_count(const slg_table *table, slg_role role)
{
    return table->first_slot[role + 1] - table->first_slot[role];
}

static inline double *slg_row(const slg_table *table, size_t row)
{
    return SLG_ITEMS(table->cells, double) + row * slg_stride(table);
}

/* For a walk down one column, which would otherwise wait on memory at every row. */
static inline double *slg_walk(const slg_table *table, size_t row, size_t slot)
{
    enum { AHEAD = 32 };
    double *cell = slg_row(table, row) + slot;
    if (row + AHEAD < table->rows) __builtin_prefetch(cell + AHEAD * slg_stride(table));
    return cell;
}

/* The parts of a parallel pass over some rows. They depend on the size alone, so that a sum over
 * them is the same on any number of threads. */
static inline size_t slg_parts_for(const slg_table *table, size_t rows)
{
    enum { MOST_PARTS = 64, CELLS_A_PART = 1 << 19 };
    const size_t parts = rows * slg_stride(table) / CELLS_A_PART + 1;
    return slg_min(slg_min(parts, MOST_PARTS), rows / MOST_PARTS + 1);
}

/* The table that holds the targets of `table`. */
static inline const slg_table *slg_targets(const slg_table *table)
{
    return table->labels ? table->labels : table;
}

/* Whether the column holds class labels, and not counts of successes. */
static inline bool slg_holds_labels(const slg_table *table, const slg_column *column)
{
    return column->role == SLG_TARGET && table->layout.columns[SLG_TRIALS].count == 0;
}

/* Whether other ranks hold other rows, with labels that this one never sees. */
static inline bool slg_is_shared_libsvm(const slg_table *table)
{
    return table->format == SLG_LIBSVM && slg_distributed(&table->reader->ranks) &&
           table->purpose != SLG_PREDICT;
}

/* table.c. Free the table whatever the result. */
slg_status slg_table_open(const char *path, const slg_reader *reader, const slg_report *like,
                          slg_purpose purpose, slg_table **out, slg_error *err);
/* Replaces the rows by the next batch, and sets `ended` after the last. */
slg_status slg_table_next_batch(slg_table *table, slg_error *err);

/* format.c */
slg_status slg_guess_format(slg_source *source, slg_format *format, slg_error *err);

/* roles.c: makes the columns of the dialect, and gives them their roles and slots. */
slg_status slg_assign_roles(slg_table *table, slg_error *err);

/* names.c: a column for each name of the dialect, and how to find one. */
slg_status slg_make_columns(slg_table *table, slg_error *err);
/* By its name, spelled exactly or else but for case, spaces, hyphens and underscores; or NULL. */
slg_column *slg_column_named(slg_table *table, const char *name);
/* By name or position, for a setting. */
slg_status slg_find_column(slg_table *table, const char *setting, const char *name,
                           slg_column **column, slg_error *err);
/* Writes "; did you mean ...?" or else the first few of `names`, for a message about `typed`. */
typedef struct slg_advice {
    char text[200];
} slg_advice;
slg_advice slg_advise(const slg_dictionary *names, const char *typed);

/* delimited.c and libsvm.c: add the rows of one round of pieces. */
slg_status slg_fill_delimited(slg_table *table, slg_error *err);
slg_status slg_fill_libsvm(slg_table *table, slg_error *err);
/* Settles the first index and the width. */
slg_status slg_settle_libsvm(slg_table *table, slg_error *err);
/* npy_table.c: opens a .npy file, as a matrix or as columns; adds the next `count` rows. */
slg_status slg_open_npy(slg_table *table, slg_error *err);
slg_status slg_fill_npy(slg_table *table, size_t count, slg_error *err);
/* Takes the rows of the matrix that have labels, or this rank's share of them. */
slg_status slg_join_labels(slg_table *table, slg_error *err);

/* tally.c: a tally of each slot, over `rows` or, if that has no `ptr`, over all. */
slg_status slg_tally_rows(const slg_table *table, slg_array rows, slg_arena *arena,
                          slg_tally **tallies, slg_error *err);
/* The same for all the rows, before any cell has changed. */
slg_status slg_tally_as_read(const slg_table *table, slg_arena *arena, slg_tally **tallies,
                             slg_error *err);

/* types.c: decides whether each column holds numbers or levels, or is to be left out. */
slg_status slg_settle_types(slg_table *table, slg_error *err);
/* After the rows from `first_row` on have joined a table to learn from. */
slg_status slg_watch_limits(slg_table *table, size_t first_row, slg_error *err);
/* Whether a column with so many levels in so many cells is an identifier or free text. */
static inline bool slg_is_free_text(size_t levels, size_t cells)
{
    return levels > 20 && 2 * levels > cells;
}
/* identifiers.c */
slg_status slg_is_identifier(const slg_table *table, const slg_column *column, bool *answer,
                             slg_error *err);

/* rows.c: marks the rows that can be used; later removes the others, and sets the fields. */
slg_status slg_choose_rows(slg_table *table, slg_error *err);
void slg_pack_rows(slg_table *table);

static inline bool slg_is_usable(const slg_table *table, size_t row)
{
    return table->usable.size == 0 || table->usable.bytes[row];
}

/* target.c: checks what is known of each row, and turns labels into classes. */
slg_status slg_settle_target(slg_table *table, slg_error *err);

/* places.c: where a row stood in its file. */
typedef struct slg_line_mark { /* from this row on, until the next mark, a line is a row */
    size_t row, line;
} slg_line_mark;

static inline void slg_mark_line(slg_buffer *marks, size_t row, size_t line)
{
    const size_t count = SLG_COUNT(*marks, slg_line_mark);
    const slg_line_mark mark = {row, line},
                        *last = count ? SLG_ITEMS(*marks, slg_line_mark) + count - 1 : NULL;
    if (!last || last->line - last->row != line - row) slg_buffer_add(marks, &mark, sizeof mark);
}

/* Adds the marks of a piece whose rows are about to join the table. */
void slg_add_marks(slg_table *table, const slg_buffer *marks);
size_t slg_line_of(const slg_table *table, size_t row);
/* Writes "file, line 3, column 2 (age): ..." */
__attribute__((format(printf, 5, 6))) void slg_explain_at(const slg_table *table, size_t line,
                                                          const slg_column *column, slg_error *err,
                                                          const char *format, ...);
#define slg_fail_at(...) (slg_explain_at(__VA_ARGS__), SLG_EINVAL)

#endif
