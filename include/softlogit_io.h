/* softlogit_io: data files and the model file (docs/files.md, docs/model-format.md).
 *
 *     file --slg_table_read--> table --slg_table_encode--> design --slg_design_data--> slg_fit
 *
 * The conventions of softlogit.h hold, but messages count the lines and columns of a file from 1.
 * The path "-" is standard input or output. */
#ifndef SOFTLOGIT_IO_H
#define SOFTLOGIT_IO_H

#include <softlogit.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The model file ------------------------------------------------------------------------- */

/** Writes every entry of the model's report but "history" and "seconds", so that the same fit gives
 *  the same bytes. After a failure or a kill, any earlier file at `path` is still whole. */
SLG_API slg_status slg_model_save(const slg_model *model, const char *path, slg_error *err);
/** Gives back each saved number exactly. Release the model with slg_model_free. */
SLG_API slg_status slg_model_load(const char *path, slg_model **out, slg_error *err);

/* ---- How to read ---------------------------------------------------------------------------- */

/** Settings by name. Wherever a reader is taken, NULL means the defaults. */
typedef struct slg_reader slg_reader;

/** Row `index` of the table of settings, or NULL past the last. The groups are "file" (how it is
 *  spelled), "target" (what is known of each row), "features" (what is learned for a fit, and
 *  fixed by a model afterwards), "folds" and "stream". No name is also that of an slg_option_at
 * row. */
SLG_API const slg_option_info *slg_reader_option_at(int64_t index);

SLG_API slg_status slg_reader_create(slg_reader **out, slg_error *err);
SLG_API void slg_reader_free(slg_reader *reader);
/** A "list" is comma-separated, with double quotes around a member that holds a comma; setting it
 *  again adds to it. A column goes by name, or by position from 1. */
SLG_API slg_status slg_reader_set(slg_reader *reader, const char *name, const char *value,
                                  slg_error *err);
/** 0, the default, is all that OpenMP allows. */
SLG_API void slg_reader_set_threads(slg_reader *reader, int threads);

/** Called on the caller's thread every few megabytes, and when a signal interrupts a read. `total`
 *  is 0 for a pipe. Non-zero ends the work with SLG_ESTOPPED. */
typedef int (*slg_reading_fn)(void *context, int64_t bytes, int64_t total);
SLG_API void slg_reader_set_progress(slg_reader *reader, slg_reading_fn progress, void *context);

/** Makes slg_table_read, which every rank then calls, read only this rank's run of the rows of an
 *  uncompressed .npy or LIBSVM file. The ranks agree on the width, and on failure, through `sum`.
 */
SLG_API void slg_reader_set_ranks(slg_reader *reader, slg_sum_fn sum, void *context, int rank,
                                  int size);

/* ---- Tables --------------------------------------------------------------------------------- */

/** The usable rows of a file, in order: those with a target that "missing" does not drop. */
typedef struct slg_table slg_table;

/** Reads delimited text, LIBSVM or .npy, gzipped or not. `reader` must outlive the table. `like` is
 *  NULL for a file to learn from. For a file to test on, it is the report of a model or a design,
 *  whose columns, encoding and classes then apply. A setting that names no column of the file is
 *  SLG_EOPTION. */
SLG_API slg_status slg_table_read(const char *path, const slg_reader *reader,
                                  const slg_report *like, slg_table **out, slg_error *err);
SLG_API void slg_table_free(slg_table *table);
SLG_API int64_t slg_table_rows(const slg_table *table);
/** A field as slg_data_set takes it, or an array whose `ptr` is NULL. The classes are numbers if
 *  every label is one; otherwise they are texts, which the labels index. */
SLG_API slg_array slg_table_field(const slg_table *table, slg_field field);

/* ---- Designs -------------------------------------------------------------------------------- */

/** A table as numbers, with a column for each term. It borrows from the table. */
typedef struct slg_design slg_design;

/** Learns levels and means from `train_rows` alone, unless the table was read `like` another, and
 *  encodes every row. The lists are SLG_I64 vectors of row numbers, as from slg_split; with
 *  (slg_array){0} for both, all rows are training rows. */
SLG_API slg_status slg_table_encode(const slg_table *table, slg_array train_rows,
                                    slg_array test_rows, slg_design **out, slg_error *err);
/** For slg_cross_validate on a design of `table`: each fold has the design's terms, and fills
 *  missing numbers with the means of its own training rows. `design` is borrowed. Returns NULL
 * where no number is missing, so that views of the data serve. */
SLG_API const slg_folds *slg_design_folds(const slg_design *design);
SLG_API void slg_design_free(slg_design *design);

/** The training rows, with every field set. */
SLG_API const slg_data *slg_design_data(const slg_design *design);
/** The test rows, or NULL. */
SLG_API const slg_data *slg_design_test_data(const slg_design *design);
/** The terms of every row of the table; `ptr` is NULL if they are kept sparse. */
SLG_API slg_array slg_design_matrix(const slg_design *design);
/** The same if they are sparse, as the starts, indices and values of SLG_CSR; else no `ptr`. */
SLG_API void slg_design_sparse(const slg_design *design, slg_array parts[3]);

/** What was read and assumed. An entry that does not apply is absent.
 *
 *      "format"           one phrase, such as "comma-separated text with a header"
 *      "rows_read"        before any was skipped
 *      "target"           its name; "target_assumed" is 1 if it is the last column by default
 *      "classes"          as slg_table_field gives them
 *      "reference_class"  the index of the class that "reference" names
 *      "terms"            "column", "column[level]", or "column[NA]" for a missing cell. LIBSVM
 *                         and .npy have none: call term j "x" and the number j + "first_index"
 *      "encoding"         text from which this library can encode another file in the same way
 *      "fold_ids"         from the column "fold": the fold of each training row, counted from 0
 *      "left_out"         the names of identifiers and empty columns
 *      "missing_columns"  the names of columns with missing cells, and "missing_cells", how many:
 *                         under missing=drop, the rows that each cost
 *      "notes"            sentences for the user on every guess, and all that was left out,
 *                         skipped, filled or unseen */
SLG_API const slg_report *slg_design_report(const slg_design *design);
/** Gives a model that was fitted to the design its "terms" and "encoding". */
SLG_API slg_status slg_design_attach(const slg_design *design, slg_model *model, slg_error *err);

/* ---- Streams -------------------------------------------------------------------------------- */

/** Every row of a file, encoded for a model, a batch at a time and in constant memory. */
typedef struct slg_stream slg_stream;

/** Valid until the next call on its stream. Later releases may add fields at the end. */
typedef struct slg_batch {
    int64_t rows;                    /* 0 at the end of the file */
    const slg_data *data;            /* for slg_predict_data, with any offsets */
    slg_array kept;                  /* rows x the "keep" columns, as the texts that the file has */
    const unsigned char *incomplete; /* NULL, or 1 for a row that must get no prediction: it has a
                                        missing cell, and the model was fitted with missing=drop */
} slg_batch;

/** `like` is the model's report. It and `reader` must outlive the stream. No target is needed. */
SLG_API slg_status slg_stream_open(const char *path, const slg_reader *reader,
                                   const slg_report *like, slg_stream **out, slg_error *err);
SLG_API slg_status slg_stream_next(slg_stream *stream, const slg_batch **batch, slg_error *err);
/** "kept" (the names of those columns, if any) from the start; "notes" after the last batch. */
SLG_API const slg_report *slg_stream_report(const slg_stream *stream);
SLG_API void slg_stream_free(slg_stream *stream);

/* ---- Output files --------------------------------------------------------------------------- */

/** A file that appears whole or not at all. A device or a pipe is written directly. */
typedef struct slg_outfile slg_outfile;

SLG_API slg_status slg_outfile_open(const char *path, slg_outfile **out, slg_error *err);
/** Where to write. slg_outfile_commit reports any write that failed. */
SLG_API FILE *slg_outfile_stream(const slg_outfile *file);
/** Puts the file on disk, in place of any earlier one. Call it once, and write no more. */
SLG_API slg_status slg_outfile_commit(slg_outfile *file, slg_error *err);
/** Discards the file unless it was committed. */
SLG_API void slg_outfile_free(slg_outfile *file);

#ifdef __cplusplus
}
#endif
#endif
