#include "usage/args.h"

#include "output/text.h"
#include "usage/suggest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool equal(const char *a, const char *b) { return strcmp(a, b) == 0; }

const cli_command *cli_parse_command(const cli_command *parent, const char *word)
{
    size_t total = 0;
    while (cli_commands[total].name) total++;
    cli_names names = {cli_alloc(total + 1, sizeof *names.items), 0};
    for (const cli_command *command = cli_commands; command->name; command++) {
        const char *name = cli_subcommand_name(parent, command);
        if (name && equal(name, word)) return command;
        if (name) names.items[names.count++] = name;
    }
    cli_fail(CLI_USAGE, "there is no %s '%s'%s", parent ? parent->name : "command", word,
             cli_advise(word, names));
}

/* ---- Flags ---- */

/* The flag spelled so, or NULL. `negated` tells whether it was spelled --no-flag. */
static const cli_flag *find_flag(const cli_flag *flags, const char *spelling, bool *negated)
{
    for (; flags->info; flags++) {
        *negated = cli_is_switch(flags) && equal(cli_negation(flags), spelling);
        if (*negated || equal(flags->spelling, spelling)) return flags;
    }
    return NULL;
}

static _Noreturn void refuse_flag(const cli_command *command, const char *spelling)
{
    bool negated = false;
    const cli_flag *elsewhere = find_flag(cli_flags(NULL), spelling, &negated);
    const bool is_kind = !cli_subcommand_name(NULL, command);
    const char *takers = elsewhere ? cli_takers(elsewhere, is_kind) : "";

    const cli_flag *flags = cli_flags(command);
    size_t total = 0;
    while (flags[total].info) total++;
    cli_names names = {cli_alloc(2 * total + 1, sizeof *names.items), 0};
    for (const cli_flag *flag = flags; flag->info; flag++) {
        names.items[names.count++] = flag->spelling;
        if (cli_is_switch(flag)) names.items[names.count++] = cli_negation(flag);
    }
    const char *advice = cli_suggest(spelling, names);
    if (*takers) advice = cli_text(", which is for %s%s", takers, advice);
    if (!*advice) advice = cli_text("; see softlogit %s --help", command->name);
    cli_fail(CLI_USAGE, "%s has no flag %s%s", command->name, spelling, advice);
}

/* --l1_ratio is --l1-ratio, as in Python; -o and -C are short for --output and --C. */
static const char *full_spelling(const char *word)
{
    char *spelling = cli_text("%.*s", (int)strcspn(word, "="), word);
    for (char *c = spelling; *c; c++)
        if (*c == '_') *c = '-';
    return equal(spelling, "-o") ? "--output" : equal(spelling, "-C") ? "--C" : spelling;
}

static const char *switch_value(const char *spelling, const char *value, bool negated)
{
    const bool on = !value || cli_has_word("true True TRUE yes 1", value);
    if (!on && !cli_has_word("false False FALSE no 0", value))
        cli_fail(CLI_USAGE, "%s is '%s'; it must be true or false", spelling, value);
    return on != negated ? "true" : "false";
}

/* Reads the flag at words[0], and returns how many words it took. */
static int parse_flag(cli_args *args, const cli_flag *flags, char **words)
{
    const char *spelling = full_spelling(words[0]), *equals = strchr(words[0], '=');
    bool negated = false;
    const cli_flag *flag = find_flag(flags, spelling, &negated);
    if (!flag) refuse_flag(args->command, spelling);

    const char *next = equals ? NULL : words[1];
    if (next && cli_is_switch(flag) && !cli_has_word("true True false False", next)) next = NULL;
    if (next && strncmp(next, "--", 2) == 0) next = NULL;
    const char *value = equals ? equals + 1 : next;
    if (cli_is_switch(flag)) value = switch_value(spelling, value, negated);
    if (!value) cli_fail(CLI_USAGE, "%s needs a value: %s", spelling, cli_flag_synopsis(flag));
    args->settings[args->setting_count++] = (cli_setting){flag, value};
    return next ? 2 : 1;
}

/* ---- The whole line ---- */

static bool is_flag(const char *word) { return word[0] == '-' && word[1] != '\0'; }

static bool asks_for_help(char **words)
{
    for (; *words && !equal(*words, "--"); words++)
        if (cli_has_word("-h --help", *words)) return true;
    return false;
}

static void check_operands(const cli_args *args)
{
    const cli_command *command = args->command;
    int most = 0, least = 0;
    const char **names = cli_split(command->operands, ' ', NULL);
    for (; names[most] && *names[most]; most++) least += *names[most] != '[';
    if (args->operand_count >= least && args->operand_count <= most) return;
    const char *fault = args->operand_count < least
                            ? cli_text("needs %s", command->operands)
                            : cli_text("has no use for '%s'", args->operands[most]);
    cli_fail(CLI_USAGE, "%s %s; see softlogit %s --help", command->name, fault, command->name);
}

cli_args cli_parse(int argc, char **argv)
{
    cli_args args = {.operands = cli_alloc(argc + 1, sizeof *args.operands),
                     .settings = cli_alloc(argc + 1, sizeof *args.settings)};
    if (argc < 2)
        cli_fail(CLI_USAGE, "give a command, as in 'softlogit fit DATA'; see softlogit --help");
    char **words = argv + 1;
    args.version = equal(*words, "--version");
    args.help = asks_for_help(words);
    if (args.version || (args.help && is_flag(*words))) return args;

    args.command = cli_parse_command(NULL, *words++);
    if (!args.command->run && *words && !is_flag(*words))
        args.command = cli_parse_command(args.command, *words++);
    if (args.help) return args;
    if (!args.command->run)
        cli_fail(CLI_USAGE, "%s needs a KIND first; see softlogit %s --help", argv[1], argv[1]);

    const cli_flag *flags = cli_flags(args.command);
    while (*words && !equal(*words, "--")) {
        if (is_flag(*words)) words += parse_flag(&args, flags, words);
        else args.operands[args.operand_count++] = *words++;
    }
    while (*words && *++words) args.operands[args.operand_count++] = *words; /* those after -- */
    check_operands(&args);
    return args;
}

const char *cli_given(const cli_args *args, const char *name)
{
    for (int i = args->setting_count - 1; i >= 0; i--)
        if (equal(args->settings[i].flag->info->name, name)) return args->settings[i].value;
    return NULL;
}

bool cli_on(const cli_args *args, const char *name)
{
    const char *value = cli_given(args, name);
    return value && equal(value, "true");
}

bool cli_off(const cli_args *args, const char *name)
{
    return cli_given(args, name) && !cli_on(args, name);
}

double cli_positive(const cli_args *args, const char *name, double most)
{
    const cli_flag *flag = cli_flags(args->command);
    while (flag->info && !equal(flag->info->name, name)) flag++;
    if (!flag->info) return NAN;
    const char *text = cli_given(args, name);
    if (!text) text = flag->info->initial;
    if (!text) return NAN;

    char *end = NULL;
    const double value = strtod(text, &end);
    const bool whole = equal(flag->info->kind, "integer");
    if (*end || !(value > 0 && value <= most) || (whole && value != floor(value)))
        cli_fail(CLI_USAGE, "%s is '%s'; it must be a %snumber above 0%s", flag->spelling, text,
                 whole ? "whole " : "", isinf(most) ? "" : cli_text(" and at most %.15g", most));
    return value;
}
