/* The table of commands, from which parsing, help, the man page and completion are made. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

struct cli_job;

typedef struct cli_command {
    const char *name;     /* "fit", or two words: "plot roc" */
    const char *operands; /* as in "[MODEL] DATA", where brackets mark one that may be left out */
    const char *summary;
    const char *details;
    const char *examples; /* what follows the command's name; one a line */
    const char *takes;    /* groups and names from the option tables; -name leaves one out */
    int (*run)(struct cli_job *job); /* returns the exit status; NULL where a second word chooses */
} cli_command;

/* Ends with a row whose name is NULL. */
extern const cli_command cli_commands[];

/* What follows the name of `parent`, or of the program for NULL, in a command one level below it;
 * NULL for any other command. */
const char *cli_subcommand_name(const cli_command *parent, const cli_command *command);

#endif
