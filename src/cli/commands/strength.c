#include "commands/strength.h"

#include <math.h>

/* Each rank counts by its rows. The variance is that within ranks plus that between them. */
static cli_moments pool_over_ranks(const cli_job *job, cli_moments own)
{
    const size_t n = slg_data_cols(job->input.data);
    const double share = (double)slg_data_rows(job->input.data) / job->input.rows;
    double *mean = cli_alloc(n, sizeof *mean), *deviation = cli_alloc(n, sizeof *deviation);
    for (size_t j = 0; own.means && j < n; j++) mean[j] = share * own.means[j];
    cli_sum_over_ranks(job, mean, n);
    for (size_t j = 0; own.means && j < n; j++)
        deviation[j] = share * (pow(own.deviations[j], 2) + pow(own.means[j] - mean[j], 2));
    cli_sum_over_ranks(job, deviation, n);
    for (size_t j = 0; j < n; j++) deviation[j] = sqrt(deviation[j]);
    return (cli_moments){mean, deviation};
}

cli_moments cli_term_moments(cli_job *job)
{
    cli_moments own = {0};
    if (slg_data_rows(job->input.data) > 0) { /* a rank may have none */
        cli_check(slg_data_describe(job->input.data, &job->moments, &cli_error));
        own = (cli_moments){cli_numbers(job->moments, "mean"),
                            cli_numbers(job->moments, "deviation")};
    }
    return job->ranks ? pool_over_ranks(job, own) : own;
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
