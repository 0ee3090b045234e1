#include "output/json.h"

#include "output/names.h"
#include "output/progress.h"
#include "output/text.h"

#include <math.h>

static void require(bool succeeded)
{
    if (!succeeded) cli_fail(CLI_FAILED, "out of memory for the JSON report");
}

void cli_json_set(json_t *object, const char *key, json_t *value)
{
    require(json_object_set_new(object, key, value) == 0);
}

void cli_json_append(json_t *list, json_t *value)
{
    require(json_array_append_new(list, value) == 0);
}

json_t *cli_json_number(double value)
{
    if (isnan(value)) return json_null();
    if (isinf(value)) return json_string(value > 0 ? "inf" : "-inf");
    if (value == floor(value) && fabs(value) < 1e15) return json_integer((json_int_t)value);
    return json_real(value);
}

static json_t *element(slg_array array, int64_t i, int64_t j)
{
    if (array.type != SLG_TEXT) return cli_json_number(slg_at(array, i, j));
    const char *text = cli_text_at(array, i, j);
    json_t *string = json_string(text); /* NULL unless UTF-8, which a file's name need not be */
    return string ? string : json_string(cli_printable(text));
}

static json_t *list_of_rows(slg_array array, int64_t first, int64_t end)
{
    json_t *list = json_array();
    for (int64_t i = first; i < end; i++)
        for (int64_t j = 0; j < array.cols; j++) cli_json_append(list, element(array, i, j));
    return list;
}

json_t *cli_json_list(slg_array array) { return list_of_rows(array, 0, array.rows); }

json_t *cli_json_rows(slg_array array)
{
    json_t *rows = json_array();
    for (int64_t i = 0; i < array.rows; i++) cli_json_append(rows, list_of_rows(array, i, i + 1));
    return rows;
}

static json_t *shaped(slg_array array, cli_json_shape shape)
{
    switch (shape) {
    case CLI_SCALAR: return element(array, 0, 0);
    case CLI_BOOLEAN: return json_boolean(slg_at(array, 0, 0) != 0);
    case CLI_LIST: return cli_json_list(array);
    default: return cli_json_rows(array);
    }
}

void cli_json_copy(json_t *object, const slg_report *report, cli_json_shape shape,
                   const char *names)
{
    slg_array array;
    for (const char **name = cli_split(names, ' ', NULL); *name; name++)
        if (slg_report_get(report, *name, &array, NULL) == SLG_OK)
            cli_json_set(object, *name, shaped(array, shape));
}

void cli_json_print(json_t *object)
{
    cli_progress_end();
    const char *key = NULL, *before = "{";
    json_t *value = NULL;
    json_object_foreach(object, key, value)
    {
        printf("%s\n  \"%s\": ", before, key); /* the keys are ours, and need no escapes */
        require(json_dumpf(value, stdout, JSON_ENCODE_ANY) == 0 || ferror(stdout));
        before = ",";
    }
    (void)puts("\n}");
    json_decref(object);
}
