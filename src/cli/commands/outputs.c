#include "commands/outputs.h"

#include "output/text.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* `stream` is the descriptor that "-" stands for. */
static bool examine(const char *path, int stream, struct stat *file)
{
    return (strcmp(path, "-") == 0 ? fstat(stream, file) : stat(path, file)) == 0;
}

static bool same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool same_file(const char *output, const char *other, int other_stream)
{
    struct stat a, b;
    return examine(output, STDOUT_FILENO, &a) && examine(other, other_stream, &b) &&
           S_ISREG(a.st_mode) && same_inode(&a, &b);
}

/* For files that do not exist yet: one name in one folder. */
static bool same_place(const char *first, const char *second)
{
    struct stat a, b;
    return strcmp(basename(cli_text("%s", first)), basename(cli_text("%s", second))) == 0 &&
           stat(dirname(cli_text("%s", first)), &a) == 0 &&
           stat(dirname(cli_text("%s", second)), &b) == 0 && same_inode(&a, &b);
}

static void protect(const char *input, const char *output)
{
    if (input && same_file(output, input, STDIN_FILENO))
        cli_fail(CLI_USAGE, "%s is an input, and would be overwritten; choose another output",
                 strcmp(output, "-") == 0 ? input : output);
}

static void check_output(const cli_args *args, const char *output)
{
    static const char *const input_flags[] = {"labels", "test", "test_labels", "warm_start"};
    if (!output) return;
    for (int i = 0; i < args->operand_count; i++) protect(args->operands[i], output);
    for (size_t i = 0; i < CLI_COUNT(input_flags); i++)
        protect(cli_given(args, input_flags[i]), output);

    struct stat file; /* a trial would wake whoever reads a pipe */
    if (strcmp(output, "-") == 0 || (stat(output, &file) == 0 && S_ISFIFO(file.st_mode))) return;
    (void)cli_create(output);
    cli_discard();
}

void cli_check_outputs(const cli_args *args)
{
    const char *output = cli_given(args, "output"), *trace = cli_given(args, "trace");
    check_output(args, output);
    check_output(args, trace);
    if (strstr(args->command->operands, "DATA")) check_output(args, "-");
    if (output && trace && (same_file(output, trace, STDOUT_FILENO) || same_place(output, trace)))
        cli_fail(CLI_USAGE, "--output and --trace both name %s", output);
}
