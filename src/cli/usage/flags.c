#include "usage/flags.h"

#include "output/text.h"

#include <string.h>

/* A name may recur, in groups that no command takes together. */
// clang-format off
static const slg_option_info own_flags[] = {
    {"output", "model_file", "file", NULL, NULL, "Save the model."},
    {"output", "predictions", "file", NULL, NULL, "Write the predictions here, not to standard output."},
    {"output", "path_file", "file", NULL, NULL, "Write the coefficients as CSV, a line for each C and class."},
    {"output", "picture", "file", NULL, NULL, "The picture to write: a .png, .svg or .pdf file. Required."},
    {"json", "json", "flag", NULL, "false", "Print the report as one JSON object."},
    {"top", "terms", "integer", NULL, "12", "List this many of the strongest terms."},
    {"test", "held_out", "file", NULL, NULL, "Judge the model on the rows of this file."},
    {"test_labels", "held_out", "file", NULL, NULL, "The targets of a .npy file given to --test."},
    {"test_size", "held_out", "number", NULL, NULL,
     "Hold out this share of the rows, or this many, and judge the model on them. With the same "
     "--random-state they are the rows that scikit-learn's train_test_split picks."},
    {"stratify", "stratify_split", "flag", NULL, "false", "Give the rows of --test-size their share of each class."},
    {"trace", "fit_trace", "file", NULL, NULL, "Write the objective at each iteration, as CSV."},
    {"warm_start", "start", "file", NULL, NULL, "Start from the coefficients of this model."},
    {"proba", "predictions", "flag", NULL, "false", "Add the probability of each class."},
    {"scores", "predictions", "flag", NULL, "false", "Add the score of each class; with two, the log-odds of the positive one."},
    {"solvers", "race", "list", NULL, NULL, "The solvers to race. By default, all that can fit the model."},
    {"repeats", "race", "integer", NULL, "3", "Run each solver this often, and keep its best time."},
    {"time_limit", "race", "number", NULL, "10", "Stop a solver after this many seconds."},
    {"trace", "race_trace", "file", NULL, NULL, "Write each solver's objective at each iteration, as CSV."},
    {"title", "picture", "text", NULL, NULL, "A title above the picture."},
    {"x", "x_axis", "term", NULL, NULL, "The term along the horizontal axis. By default, a strong one."},
    {"y", "plane", "term", NULL, NULL, "The term along the vertical axis. By default, a strong one."},
    {"contours", "plane", "list", NULL, NULL,
     "The classes whose probability contours are drawn, or none. By default, the positive one of two."},
    {"bins", "bins", "integer", NULL, NULL, "Bins of equal width. By default 10, or 5 for under 500 rows."},
};

static const struct { const char *group, *heading; } headings[] = {
    {"file", "Reading the file"}, {"target", "The target"}, {"features", "The features"},
    {"stream", "Copying columns"}, {"model", "The model"}, {"solver", "The solver"},
    {"sgd", "Stochastic gradient descent"}, {"path", "Values of C"}, {"cv", "Cross-validation"},
    {"folds", "Folds from the file"},
    {"summary", "Inference"},
};

/* What stands for a value in help: the first row with the option's name or kind. */
static const struct { const char *names, *placeholder; } placeholders[] = {
    {"target weight trials fold", "COLUMN"}, {"features drop categorical keep offset probabilities", "COLUMNS"},
    {"reference", "COLUMN=LEVEL"}, {"positive", "LABEL"}, {"labels file", "FILE"}, {"term", "TERM"},
    {"number", "X"}, {"integer", "N"}, {"list", "LIST"}, {"choice", "NAME"}, {"text", "TEXT"},
};

/* Where the command line's default is not the table's. */
static const struct { const char *commands, *name, *value; } command_defaults[] = {
    {"summary", "C", "inf"}, {"summary", "missing", "drop"}, {"summary", "coding", "treatment"},
    {"compare convergence", "init", "zeros"},
};
// clang-format on

static const slg_option_info *own_flag_at(int64_t index)
{
    return (size_t)index < CLI_COUNT(own_flags) ? &own_flags[index] : NULL;
}

static const char *spell(const char *name)
{
    char *spelling = cli_text("--%s", name);
    for (char *c = spelling; *c; c++)
        if (*c == '_') *c = '-';
    return spelling;
}

static bool takes(const cli_command *command, const cli_flag *flag)
{
    const char *takes = command->takes;
    if (cli_has_word(takes, flag->info->group))
        return !cli_has_word(takes, cli_text("-%s", flag->info->name));
    return flag->owner == CLI_ENGINE && cli_has_word(takes, flag->info->name);
}

const cli_flag *cli_flags(const cli_command *command)
{
    const slg_option_info *(*const tables[])(int64_t) = {
        [CLI_OWN] = own_flag_at, [CLI_READER] = slg_reader_option_at, [CLI_ENGINE] = slg_option_at};
    size_t total = 0;
    for (cli_owner owner = CLI_OWN; owner <= CLI_ENGINE; owner++)
        for (int64_t i = 0; tables[owner](i); i++) total++;

    cli_flag *flags = cli_alloc(total + 1, sizeof *flags), *end = flags;
    for (cli_owner owner = CLI_OWN; owner <= CLI_ENGINE; owner++)
        for (int64_t i = 0; tables[owner](i); i++) {
            const cli_flag flag = {tables[owner](i), owner, spell(tables[owner](i)->name)};
            if (!command || takes(command, &flag)) *end++ = flag;
        }
    return flags;
}

const char *cli_takers(const cli_flag *flag, bool each_kind)
{
    const char *names = "";
    int kinds = 0;
    const char *kind = NULL;
    for (const cli_command *command = cli_commands; command->name; command++) {
        if (!takes(command, flag)) continue;
        if (each_kind || cli_subcommand_name(NULL, command)) {
            names = cli_text("%s, %s", names, command->name);
        } else {
            kind = ++kinds == 1 ? command->name : "plot";
        }
    }
    if (kind) names = cli_text("%s, %s", names, kind);
    return *names ? names + strlen(", ") : names;
}

bool cli_is_switch(const cli_flag *flag) { return strcmp(flag->info->kind, "flag") == 0; }

bool cli_is_per_term(const cli_flag *flag)
{
    return cli_has_word("penalty_factor lower upper", flag->info->name);
}

const char *cli_negation(const cli_flag *flag) { return cli_text("--no%s", flag->spelling + 1); }

static bool is_on_by_default(const cli_flag *flag)
{
    return cli_is_switch(flag) && flag->info->initial && strcmp(flag->info->initial, "true") == 0;
}

const char *cli_usual_spelling(const cli_flag *flag)
{
    return is_on_by_default(flag) ? cli_negation(flag) : flag->spelling;
}

const char *cli_flag_heading(const cli_flag *flag)
{
    for (size_t i = 0; i < CLI_COUNT(headings) && flag->owner != CLI_OWN; i++)
        if (strcmp(headings[i].group, flag->info->group) == 0) return headings[i].heading;
    return "Options";
}

const char *cli_flag_synopsis(const cli_flag *flag)
{
    if (is_on_by_default(flag)) return cli_text("--[no-]%s", flag->spelling + 2);
    const char *short_form = strcmp(flag->info->name, "output") == 0 ? "-o, " : "";
    for (size_t i = 0; i < CLI_COUNT(placeholders); i++)
        if (cli_has_word(placeholders[i].names, flag->info->name) ||
            cli_has_word(placeholders[i].names, flag->info->kind))
            return cli_text("%s%s %s", short_form, flag->spelling, placeholders[i].placeholder);
    return flag->spelling;
}

const char *cli_command_default(const cli_command *command, const cli_flag *flag)
{
    const char *space = strchr(command->name, ' ');
    for (size_t i = 0; i < CLI_COUNT(command_defaults); i++)
        if (cli_has_word(command_defaults[i].commands, space ? space + 1 : command->name) &&
            strcmp(command_defaults[i].name, flag->info->name) == 0)
            return command_defaults[i].value;
    return NULL;
}

const char *cli_flag_help(const cli_flag *flag, const cli_command *command)
{
    const char *help = flag->info->help;
    if (cli_is_switch(flag))
        return is_on_by_default(flag) ? cli_text("%s Default: on.", help) : help;
    if (cli_is_per_term(flag))
        return cli_text("%s The flag also takes NAME=X,... for some terms or columns.", help);
    if (flag->info->choices) {
        int count = 0;
        const char **choices = cli_split(flag->info->choices, '|', &count);
        help = cli_text("%s One of %s.", help, cli_join(choices, count, count));
    }
    const char *initial = command ? cli_command_default(command, flag) : NULL;
    if (!initial) initial = flag->info->initial;
    return initial ? cli_text("%s Default: %s.", help, initial) : help;
}
