/* softlogit info and softlogit help: the commands that need no data. */
#include "commands/report.h"
#include "commands/run.h"
#include "usage/help.h"

#include <string.h>

int cli_info(cli_job *job)
{
    slg_report *info = NULL;
    cli_check(slg_info(&info, &cli_error));
    json_t *json = cli_on(job->args, "json") ? json_object() : NULL;
    const char *name = NULL;
    for (int64_t i = 0; (name = slg_report_name(info, i)); i++) {
        const cli_names value = cli_names_of(cli_entry(info, name));
        if (json) cli_json_copy(json, info, value.count == 1 ? CLI_SCALAR : CLI_LIST, name);
        else printf("%-17s%s\n", name, cli_join(value.items, value.count, value.count));
    }
    if (json) cli_json_print(json);
    slg_report_free(info);
    return CLI_DONE;
}

int cli_help(cli_job *job)
{
    const char **words = job->args->operands;
    const char *topic = words[0] ? words[0] : "";
    if (strcmp(topic, "man") == 0) {
        cli_print_man_page();
    } else if (strcmp(topic, "completion") == 0) {
        cli_print_completion();
    } else if (strcmp(topic, "options") == 0) {
        cli_print_options_page();
    } else {
        const cli_command *command = NULL;
        for (; *words; words++) command = cli_parse_command(command, *words);
        cli_print_help(command);
    }
    return CLI_DONE;
}
