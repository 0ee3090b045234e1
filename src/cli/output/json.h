/* Building the object that --json prints. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <jansson.h>
#include <softlogit.h>

/* Both take over `value`, and fail if it is NULL. */
void cli_json_set(json_t *object, const char *key, json_t *value);
void cli_json_append(json_t *list, json_t *value);

/* JSON has no NaN or infinity: they become null, "inf" and "-inf". */
json_t *cli_json_number(double value);
/* Every element of `array`, row by row, in one list. */
json_t *cli_json_list(slg_array array);
/* A list of its rows. */
json_t *cli_json_rows(slg_array array);

typedef enum cli_json_shape { CLI_SCALAR, CLI_BOOLEAN, CLI_LIST, CLI_ROWS } cli_json_shape;

/* Copies those of the space-separated entries `names` that the report has. */
void cli_json_copy(json_t *object, const slg_report *report, cli_json_shape shape,
                   const char *names);
/* Prints the object, a key to a line, and releases it. */
void cli_json_print(json_t *object);

#endif
