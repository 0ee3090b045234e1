/* softlogit predict: a batch of rows in, a batch of lines out. */
#include "commands/report.h"
#include "commands/run.h"
#include "output/csv.h"
#include "output/progress.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROWS_WORTH_THREADS = 2000, MAX_THREADS = 64 };

/* One kind of result for the rows of a batch. `width` is 0 if it was not asked for. */
typedef struct outputs {
    slg_output output;
    int64_t width, capacity;
    double *values;
} outputs;

/* The lines that one thread has spelled out. */
typedef struct part {
    FILE *stream;
    char *text;
    size_t length;
} part;

typedef struct writer {
    cli_csv csv;
    part *parts;
    int threads;
    cli_names classes;
    slg_array labels; /* the classes as the model has them */
    outputs predictions, probabilities, scores;
} writer;

static void compute(const cli_job *job, const slg_batch *batch, outputs *result)
{
    if (result->width == 0) return;
    if (batch->rows > result->capacity) {
        result->capacity = 2 * batch->rows; /* later batches are of about this size */
        result->values = cli_alloc(result->capacity, result->width * sizeof *result->values);
    }
    cli_check(slg_predict_data(job->model, batch->data, job->options, result->output,
                               result->values, &cli_error));
}

static void write_header(writer *out, const slg_stream *stream)
{
    const cli_names kept = cli_names_of(cli_entry(slg_stream_report(stream), "kept"));
    for (int64_t j = 0; j < kept.count; j++) cli_csv_text(&out->csv, kept.items[j]);
    cli_csv_text(&out->csv, "prediction");
    for (int64_t k = 0; k < out->probabilities.width; k++)
        cli_csv_text(&out->csv, cli_text("p_%s", out->classes.items[k]));
    for (int64_t k = 0; k < out->scores.width; k++)
        cli_csv_text(&out->csv,
                     cli_text("score_%s", out->classes.items[k + (out->scores.width == 1)]));
    cli_csv_end_row(&out->csv);
}

static const char *predicted_class(const writer *out, int64_t row)
{
    return out->classes.items[cli_class_index(out->labels, out->predictions.values[row])];
}

static void write_numbers(cli_csv *csv, const outputs *result, int64_t row, bool known)
{
    for (int64_t k = 0; k < result->width; k++)
        cli_csv_number(csv, known ? result->values[row * result->width + k] : NAN);
}

static void write_row(const writer *out, const slg_batch *batch, int64_t i, FILE *file)
{
    cli_csv csv = {file, false};
    const bool known = !batch->incomplete || !batch->incomplete[i];
    for (int64_t j = 0; j < batch->kept.cols; j++)
        cli_csv_text(&csv, cli_text_at(batch->kept, i, j));
    cli_csv_text(&csv, known ? predicted_class(out, i) : "NA");
    write_numbers(&csv, &out->probabilities, i, known);
    write_numbers(&csv, &out->scores, i, known);
    cli_csv_end_row(&csv);
}

/* Spelling the numbers takes longer than finding them, so the threads share it. */
static void write_batch(const writer *out, const slg_batch *batch)
{
    const int count = batch->rows < ROWS_WORTH_THREADS ? 1 : out->threads;
#pragma omp parallel for num_threads(count)
    for (int t = 0; t < count; t++)
        for (int64_t i = batch->rows * t / count; i < batch->rows * (t + 1) / count; i++)
            write_row(out, batch, i, out->parts[t].stream);
    for (part *done = out->parts; done < out->parts + count; done++) {
        if (fflush(done->stream) != 0 || ferror(done->stream))
            cli_fail(CLI_FAILED, "out of memory for the predictions");
        (void)fwrite(done->text, 1, done->length, out->csv.file);
        rewind(done->stream);
    }
}

static part *open_parts(int count)
{
    part *parts = cli_alloc(count, sizeof *parts);
    for (int t = 0; t < count; t++) {
        parts[t].stream = open_memstream(&parts[t].text, &parts[t].length);
        if (!parts[t].stream) cli_fail(CLI_FAILED, "out of memory for the predictions");
    }
    return parts;
}

static void close_parts(const writer *out)
{
    for (int t = 0; t < out->threads; t++) {
        (void)fclose(out->parts[t].stream);
        free(out->parts[t].text);
    }
}

static writer make_writer(const cli_job *job)
{
    const slg_report *model = slg_model_report(job->model);
    const slg_array classes = cli_entry(model, "classes");
    const int64_t K = cli_length(classes);
    const int threads = (int)fmin(omp_get_max_threads(), MAX_THREADS);
    return (writer){
        .csv = {cli_create(cli_given(job->args, "output")), false},
        .parts = open_parts(threads),
        .threads = threads,
        .classes = cli_classes(model),
        .labels = classes,
        .predictions = {.output = SLG_PREDICTIONS, .width = 1},
        .probabilities = {.output = SLG_PROBABILITIES, .width = cli_on(job->args, "proba") ? K : 0},
        .scores = {.output = SLG_SCORES,
                   .width = !cli_on(job->args, "scores") ? 0
                            : K == 2                     ? 1
                                                         : K},
    };
}

int cli_predict(cli_job *job)
{
    cli_load_model(job);
    slg_stream *stream = NULL;
    const slg_batch *batch = NULL;
    cli_check(slg_stream_open(job->args->operands[1], job->input.reader,
                              slg_model_report(job->model), &stream, &cli_error));
    cli_check(slg_stream_next(stream, &batch, &cli_error)); /* may fail: so before the header */

    writer out = make_writer(job);
    if (!isatty(fileno(out.csv.file))) (void)cli_progress_begin("Predicting");
    write_header(&out, stream);
    while (batch->rows > 0 && !ferror(out.csv.file)) {
        compute(job, batch, &out.predictions);
        compute(job, batch, &out.probabilities);
        compute(job, batch, &out.scores);
        write_batch(&out, batch);
        cli_stop_if_interrupted();
        cli_check(slg_stream_next(stream, &batch, &cli_error));
    }
    close_parts(&out);
    cli_commit();
    cli_notice_all(slg_stream_report(stream), "notes");
    slg_stream_free(stream);
    return CLI_DONE;
}
