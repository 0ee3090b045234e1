/* softlogit compare. */
#include "commands/fit.h"
#include "commands/per_term.h"
#include "commands/report.h"
#include "commands/run.h"
#include "output/progress.h"

#include <math.h>
#include <string.h>

#define TIGHTEST_TOL 1e-13

static double figure(const slg_model *model, const char *name)
{
    return slg_report_number(slg_model_report(model), name);
}

/* Those of --solvers, checked, or else all that the engine has. */
static const char **solver_names(cli_job *job, int *count)
{
    const slg_option_info *option = NULL;
    for (int64_t i = 0; (option = slg_option_at(i)) && strcmp(option->name, "solver") != 0;) i++;
    const char *given = cli_given(job->args, "solvers");
    const char **names = given || !option ? cli_split(given ? given : "auto", ',', count)
                                          : cli_split(option->choices, '|', count);
    for (int i = 0; i < *count; i++) {
        names[i] += strspn(names[i], " ");
        cli_check(slg_options_set(job->options, "solver", names[i], &cli_error));
    }
    return names;
}

/* The same model as the racers', by none of their settings. */
static void fit_tightly(cli_job *job)
{
    slg_options *options = cli_new_options(job->args, "model threads");
    cli_set_per_term(job, options);
    cli_check(slg_options_set_number(options, "tol", TIGHTEST_TOL, &cli_error));
    (void)cli_progress_begin("Finding the optimum");
    cli_check(slg_fit(job->input.data, options, &job->model, &cli_error));
    slg_options_free(options);
}

static int past_time_limit(void *limit, const slg_progress *progress)
{
    cli_progress_detail("iteration %lld", (long long)progress->iteration);
    return progress->seconds > *(const double *)limit;
}

/* The quickest of `repeats` fits. It stops repeating once they have used up the time limit. */
static slg_status run_solver(const cli_job *job, int repeats, double limit, slg_model **best)
{
    double spent = 0;
    for (int run = 0; run < repeats && spent < limit; run++) {
        slg_model *model = NULL;
        const slg_status status = slg_fit(job->input.data, job->options, &model, &cli_error);
        if (status != SLG_OK) return status;
        spent += figure(model, "seconds");
        const bool quicker = !*best || figure(model, "seconds") < figure(*best, "seconds");
        slg_model_free(quicker ? *best : model);
        if (quicker) *best = model;
    }
    return SLG_OK;
}

cli_race cli_run_race(cli_job *job)
{
    const int repeats = (int)cli_positive(job->args, "repeats", 1e6);
    double limit = cli_positive(job->args, "time_limit", INFINITY);
    int entered = 0;
    const char **names = solver_names(job, &entered);
    cli_read_data(job);
    fit_tightly(job);

    cli_race race = {.solvers = names, .optimum = figure(job->model, "objective")};
    race.models = cli_alloc(entered, sizeof(slg_model *));
    slg_options_set_progress(job->options, past_time_limit, &limit);
    for (int i = 0; i < entered; i++) {
        slg_model *model = NULL;
        (void)cli_progress_begin(cli_text("Racing %s", names[i]));
        cli_check(slg_options_set(job->options, "solver", names[i], &cli_error));
        const slg_status status = run_solver(job, repeats, limit, &model);
        if (!model && !cli_given(job->args, "solvers")) {
            cli_notice("left out %s: %s", names[i], cli_error.message);
            continue;
        }
        cli_check(status);
        race.optimum = fmin(race.optimum, figure(model, "objective"));
        race.solvers[race.count] = names[i];
        race.models[race.count++] = model;
    }
    slg_options_set_progress(job->options, NULL, NULL);
    if (race.count == 0) cli_fail(CLI_USAGE, "no solver can run with these options");
    return race;
}

double cli_race_gap(const cli_race *race, double objective)
{
    return (objective - race->optimum) / race->optimum;
}

const char *cli_racer_name(const cli_race *race, int i)
{
    const char *ran = slg_report_text(slg_model_report(race->models[i]), "solver");
    return cli_text(strcmp(race->solvers[i], "auto") == 0 ? "auto (%s)" : "%s", ran);
}

void cli_race_free(cli_race *race)
{
    for (int i = 0; i < race->count; i++) slg_model_free(race->models[i]);
}

/* ---- The report ---- */

/* Only the time limit interrupts a racer. */
static const char *status_of(const slg_model *model)
{
    const char *status = slg_report_text(slg_model_report(model), "status");
    return strcmp(status, "interrupted") == 0 ? "time limit" : status;
}

static void print_report(const cli_job *job, const cli_race *race)
{
    cli_table table = {.columns = 7, .text_columns = 1, .ends_in_text = true};
    cli_headings(&table, "solver|time|iterations|passes|Hessian products|gap|status");
    for (int i = 0; i < race->count; i++) {
        const slg_model *model = race->models[i];
        cli_cell(&table, cli_racer_name(race, i));
        cli_cell(&table, cli_duration(figure(model, "seconds")));
        cli_number_cell(&table, "%.0f", figure(model, "iterations"));
        cli_number_cell(&table, "%.0f", figure(model, "passes"));
        cli_number_cell(&table, "%.0f", figure(model, "hessian_products"));
        cli_number_cell(&table, "%.1e", cli_race_gap(race, figure(model, "objective")));
        cli_cell(&table, status_of(model));
    }
    cli_print_input(&job->input);
    (void)putchar('\n');
    cli_print_field("Penalty",
                    cli_penalty_phrase(figure(job->model, "C"), figure(job->model, "l1_ratio")));
    cli_print_field("Optimum",
                    cli_text("%.13g; the gap is the relative distance from it", race->optimum));
    (void)putchar('\n');
    cli_print_table(&table);
}

static void print_json(const cli_job *job, const cli_race *race)
{
    json_t *json = cli_json_input(&job->input), *results = json_array();
    for (int i = 0; i < race->count; i++) {
        const slg_report *fit = slg_model_report(race->models[i]);
        const double gap = cli_race_gap(race, slg_report_number(fit, "objective"));
        json_t *result = json_object();
        cli_json_set(result, "solver", json_string(race->solvers[i]));
        cli_json_set(result, "ran", json_string(slg_report_text(fit, "solver")));
        cli_json_copy(result, fit, CLI_SCALAR,
                      "seconds iterations passes hessian_products objective");
        cli_json_set(result, "gap", cli_json_number(gap));
        cli_json_copy(result, fit, CLI_BOOLEAN, "converged");
        cli_json_set(result, "status", json_string(status_of(race->models[i])));
        cli_json_append(results, result);
    }
    cli_json_copy(json, slg_model_report(job->model), CLI_SCALAR, "rows C l1_ratio");
    cli_json_set(json, "optimum", cli_json_number(race->optimum));
    cli_json_set(json, "solvers", results);
    cli_json_print(json);
}

int cli_compare(cli_job *job)
{
    cli_race race = cli_run_race(job);
    cli_write_trace(job, race.count, (const slg_model *const *)race.models, race.solvers);
    if (cli_has_stdout(job)) (cli_on(job->args, "json") ? print_json : print_report)(job, &race);
    cli_race_free(&race);
    return cli_outcome(job, slg_model_report(job->model), false);
}
