#include "commands/strength.h"

#include <math.h>
#include <string.h>

/* Each rank counts by its rows. The variance is that within ranks plus that between them. */
static void pool_over_ranks(const cli_job *job, size_t n, double *mean, double *deviation)
{
    const double share = (double)slg_data_rows(job->input.data) / job->input.rows;
    double *pooled = cli_alloc(n, sizeof *pooled);
    for (size_t j = 0; j < n; j++) pooled[j] = share * mean[j];
    cli_sum_over_ranks(job, pooled, n);
    for (size_t j = 0; j < n; j++)
        deviation[j] = share * (pow(deviation[j], 2) + pow(mean[j] - pooled[j], 2));
    cli_sum_over_ranks(job, deviation, n);
    for (size_t j = 0; j < n; j++) {
        mean[j] = pooled[j];
        deviation[j] = sqrt(deviation[j]);
    }
}

cli_moments cli_term_moments(const cli_job *job)
{
    const size_t n = slg_data_cols(job->input.data);
    double *mean = cli_alloc(n, sizeof *mean), *deviation = cli_alloc(n, sizeof *deviation);
    if (n > 0 && slg_data_rows(job->input.data) > 0) {
        slg_report *columns = NULL;
        cli_check(slg_data_describe(job->input.data, &columns, &cli_error));
        memcpy(mean, cli_numbers(columns, "mean"), n * sizeof *mean);
        memcpy(deviation, cli_numbers(columns, "deviation"), n * sizeof *deviation);
        slg_report_free(columns);
    }
    if (job->ranks) pool_over_ranks(job, n, mean, deviation);
    return (cli_moments){mean, deviation};
}

int cli_largest(const double *values, int64_t count, int most, int64_t *best)
{
    int found = 0;
    for (int64_t j = 0; j < count; j++) {
        if (!(values[j] > (found < most ? 0 : values[best[most - 1]]))) continue;
        int place = found < most ? found++ : most - 1;
        for (; place > 0 && values[j] > values[best[place - 1]]; place--)
            best[place] = best[place - 1];
        best[place] = j;
    }
    return found;
}

const double *cli_strengths(const cli_job *job, const double *deviations)
{
    const slg_array coef = cli_entry(slg_model_report(job->model), "coef");
    double *strengths = cli_alloc(coef.cols, sizeof *strengths);
    for (int64_t k = 0; k < coef.rows; k++)
        for (int64_t j = 0; j < coef.cols; j++) {
            const double strength = fabs(slg_at(coef, k, j)) * deviations[j];
            if (strength > strengths[j]) strengths[j] = strength;
        }
    return strengths;
}
