/* Setting and checking options, by the rows of the option table. */
#include "model/options.h"

#include "core/parallel.h"
#include "core/report.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const slg_option_info *slg_option_at(int64_t index)
{
    return index >= 0 && (size_t)index < slg_option_count ? &slg_option_table[index].info : NULL;
}

static const slg_option_spec *find(const char *name)
{
    for (size_t i = 0; i < slg_option_count; i++)
        if (slg_same_name(slg_option_table[i].info.name, name)) return &slg_option_table[i];
    return NULL;
}

static uint64_t bit(const slg_option_spec *spec)
{
    return spec ? (uint64_t)1 << (spec - slg_option_table) : 0;
}

bool slg_option_given(const slg_options *options, const char *name)
{
    return options->given & bit(find(name));
}

static void *field(slg_options *options, const slg_option_spec *spec)
{
    return (char *)options + spec->offset;
}

static slg_list *list_of(slg_options *options, const slg_option_spec *spec)
{
    if (spec->kind == SLG_OPTION_WEIGHTS) return &options->class_weight.list;
    return spec->kind == SLG_OPTION_LIST ? field(options, spec) : NULL;
}

bool slg_parse_number(const char *text, size_t length, double *value)
{
    const locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale) return false;
    char *end = NULL;
    fenv_t host; /* strtod follows the rounding mode, and 1e999 overflows */
    slg_hold_environment(&host);
    *value = strtod_l(text, &end, c_locale);
    slg_restore_environment(&host);
    freelocale(c_locale);
    const bool found = end != text;
    while (end < text + length && *end == ' ') end++;
    return found && end == text + length && !isnan(*value);
}

/* ---- One setter for each kind of value ---- */

static slg_status check_range(const slg_option_spec *spec, double value, slg_error *err)
{
    const bool whole = spec->kind == SLG_OPTION_INTEGER || spec->kind == SLG_OPTION_FLAG;
    if (isgreaterequal(value, spec->min) && islessequal(value, spec->max) &&
        (!whole || value == floor(value)))
        return SLG_OK;
    return slg_fail(err, SLG_EOPTION, "%s %s %.15g; it must be %s", spec->info.name,
                    spec->kind >= SLG_OPTION_LIST ? "holds" : "is", value, spec->range);
}

static slg_status set_number(slg_options *options, const slg_option_spec *spec, double value,
                             slg_error *err)
{
    if (spec->kind >= SLG_OPTION_CHOICE)
        return slg_fail(err, SLG_EOPTION, "%s takes a %s, not a number", spec->info.name,
                        spec->info.kind);
    SLG_TRY(check_range(spec, value, err));
    if (spec->kind == SLG_OPTION_NUMBER) *(double *)field(options, spec) = value;
    if (spec->kind == SLG_OPTION_INTEGER) *(int64_t *)field(options, spec) = (int64_t)value;
    if (spec->kind == SLG_OPTION_FLAG) *(bool *)field(options, spec) = value != 0;
    return SLG_OK;
}

/* The position of `word` among choices separated by '|', or -1. */
static int choice_index(const char *choices, const char *word)
{
    for (int index = 0;; index++) {
        const size_t length = strcspn(choices, "|");
        if (strlen(word) == length && strncasecmp(choices, word, length) == 0) return index;
        if (!choices[length]) return -1;
        choices += length + 1;
    }
}

/* Takes ownership of `values`. */
static slg_status set_list(slg_options *options, const slg_option_spec *spec, double *values,
                           size_t count, slg_error *err)
{
    slg_status status = SLG_OK;
    for (size_t i = 0; i < count && status == SLG_OK; i++)
        status = check_range(spec, values[i], err);
    if (status != SLG_OK) {
        free(values);
        return status;
    }
    slg_list *list = list_of(options, spec);
    free(list->values);
    *list = (slg_list){values, count};
    if (spec->kind == SLG_OPTION_WEIGHTS) {
        free(options->class_weight.text);
        options->class_weight.text = NULL;
    }
    return SLG_OK;
}

static slg_status out_of_memory(slg_error *err)
{
    return slg_fail(err, SLG_ENOMEM, "out of memory for options");
}

static slg_status parse_list(slg_options *options, const slg_option_spec *spec, const char *text,
                             slg_error *err)
{
    size_t count = 1;
    for (const char *c = text; *c; c++) count += *c == ',';
    double *values = calloc(count, sizeof *values);
    if (!values) return out_of_memory(err);
    for (size_t i = 0; i < count; i++) {
        const size_t length = strcspn(text, ",");
        if (!slg_parse_number(text, length, &values[i])) {
            free(values);
            return slg_fail(err, SLG_EOPTION, "%s holds '%.*s', which is not a number",
                            spec->info.name, (int)length, text);
        }
        text += length + 1;
    }
    return set_list(options, spec, values, count, err);
}

/* The labels in it can only be checked against data. */
static slg_status keep_class_weight(slg_options *options, const char *text, slg_error *err)
{
    const bool none = strcasecmp(text, "none") == 0;
    if (!none && strcasecmp(text, "balanced") != 0 && !strchr(text, '='))
        return slg_fail(err, SLG_EOPTION,
                        "class_weight is '%s'; it must be balanced, none or LABEL=WEIGHT,...",
                        text);
    char *copy = none ? NULL : strdup(text);
    if (!none && !copy) return out_of_memory(err);
    free(options->class_weight.text);
    free(options->class_weight.list.values);
    options->class_weight = (slg_class_weight){.text = copy};
    return SLG_OK;
}

static slg_status set_text(slg_options *options, const slg_option_spec *spec, const char *text,
                           slg_error *err)
{
    double number = 0;
    int index = -1;
    switch (spec->kind) {
    case SLG_OPTION_LIST: return parse_list(options, spec, text, err);
    case SLG_OPTION_WEIGHTS: return keep_class_weight(options, text, err);
    case SLG_OPTION_CHOICE:
        index = choice_index(spec->info.choices, text);
        if (index < 0) break;
        *(int *)field(options, spec) = index;
        return SLG_OK;
    case SLG_OPTION_FLAG:
        index = choice_index("false|true|no|yes|0|1", text);
        if (index < 0) break;
        return set_number(options, spec, index % 2, err);
    default:
        if (!slg_parse_number(text, strlen(text), &number)) break;
        return set_number(options, spec, number, err);
    }
    return slg_fail(err, SLG_EOPTION, "%s is '%s'; it must be %s%s", spec->info.name, text,
                    spec->kind == SLG_OPTION_CHOICE ? "one of " : "", spec->range);
}

static slg_status set_array(slg_options *options, const slg_option_spec *spec, slg_array value,
                            slg_error *err)
{
    if (!list_of(options, spec))
        return slg_fail(err, SLG_EOPTION, "%s takes one value, not a list", spec->info.name);
    if (!value.ptr || (unsigned)value.type >= SLG_TEXT || value.rows < 1 || value.cols < 1)
        return slg_fail(err, SLG_EOPTION, "%s needs at least one number", spec->info.name);
    double *values = calloc(value.rows, value.cols * sizeof *values);
    if (!values) return out_of_memory(err);
    for (int64_t i = 0; i < value.rows; i++)
        for (int64_t j = 0; j < value.cols; j++) values[i * value.cols + j] = slg_at(value, i, j);
    return set_list(options, spec, values, value.rows * value.cols, err);
}

/* ---- The public face ---- */

static slg_status look_up(const slg_options *options, const char *name,
                          const slg_option_spec **spec, slg_error *err)
{
    if (!options || !name) return slg_fail(err, SLG_EINVAL, "options and name must not be NULL");
    *spec = find(name);
    return *spec ? SLG_OK : slg_fail(err, SLG_EOPTION, "there is no option '%s'", name);
}

slg_status slg_options_set(slg_options *options, const char *name, const char *value,
                           slg_error *err)
{
    const slg_option_spec *spec = NULL;
    SLG_TRY(look_up(options, name, &spec, err));
    if (!value) return slg_fail(err, SLG_EINVAL, "the value of %s must not be NULL", name);
    SLG_TRY(set_text(options, spec, value, err));
    options->given |= bit(spec);
    return SLG_OK;
}

slg_status slg_options_set_number(slg_options *options, const char *name, double value,
                                  slg_error *err)
{
    const slg_option_spec *spec = NULL;
    SLG_TRY(look_up(options, name, &spec, err));
    SLG_TRY(set_number(options, spec, value, err));
    options->given |= bit(spec);
    return SLG_OK;
}

slg_status slg_options_set_array(slg_options *options, const char *name, slg_array value,
                                 slg_error *err)
{
    const slg_option_spec *spec = NULL;
    SLG_TRY(look_up(options, name, &spec, err));
    SLG_TRY(set_array(options, spec, value, err));
    options->given |= bit(spec);
    return SLG_OK;
}

void slg_options_set_start(slg_options *options, const slg_model *model)
{
    if (options) options->start = model;
}

void slg_options_set_progress(slg_options *options, slg_progress_fn progress, void *context)
{
    if (!options) return;
    options->solver.progress = progress;
    options->solver.progress_context = context;
}

void slg_options_set_ranks(slg_options *options, slg_sum_fn sum, void *context, int rank, int size)
{
    if (options) options->ranks = (slg_ranks){sum, context, rank, size};
}

static slg_options defaults;

static void read_defaults(void)
{
    for (size_t i = 0; i < slg_option_count; i++) {
        const slg_option_spec *spec = &slg_option_table[i];
        if (spec->info.initial) (void)set_text(&defaults, spec, spec->info.initial, NULL);
    }
}

const slg_options *slg_options_or_defaults(const slg_options *options)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, read_defaults);
    return options ? options : &defaults;
}

slg_status slg_options_copy(const slg_options *options, slg_options **out, slg_error *err)
{
    if (!out) return slg_fail(err, SLG_EINVAL, "out must not be NULL");
    slg_options *copy = malloc(sizeof *copy);
    *out = NULL;
    if (!copy) return out_of_memory(err);
    *copy = *slg_options_or_defaults(options);

    bool complete = true;
    for (size_t i = 0; i < slg_option_count; i++) {
        slg_list *list = list_of(copy, &slg_option_table[i]);
        if (!list || !list->values) continue;
        double *values = calloc(list->count, sizeof *values);
        list->values = values ? memcpy(values, list->values, list->count * sizeof *values) : NULL;
        complete = complete && values;
    }
    if (copy->class_weight.text) {
        copy->class_weight.text = strdup(copy->class_weight.text);
        complete = complete && copy->class_weight.text;
    }
    if (!complete) {
        slg_options_free(copy);
        return out_of_memory(err);
    }
    *out = copy;
    return SLG_OK;
}

slg_status slg_options_create(slg_options **out, slg_error *err)
{
    return slg_options_copy(NULL, out, err);
}

void slg_options_free(slg_options *options)
{
    if (!options) return;
    for (size_t i = 0; i < slg_option_count; i++) {
        slg_list *list = list_of(options, &slg_option_table[i]);
        if (!list) continue;
        free(list->values);
        list->values = NULL;
    }
    free(options->class_weight.text);
    free(options);
}

/* ---- The four ways to name a penalty ---- */

slg_status slg_options_penalty(const slg_options *options, double rows, double *C, double *l1_ratio,
                               slg_error *err)
{
    const bool has_C = slg_option_given(options, "C"),
               has_alpha = slg_option_given(options, "alpha");
    const bool has_ratio = slg_option_given(options, "l1_ratio");
    if (has_C && has_alpha) return slg_fail(err, SLG_EOPTION, "give C or alpha, not both");
    *C = options->C;
    if (has_alpha) *C = options->alpha > 0 ? 1 / (options->alpha * rows) : INFINITY;
    *l1_ratio = options->l1_ratio;
    if (!slg_option_given(options, "penalty")) return SLG_OK;

    if (options->penalty == SLG_PENALTY_NONE) {
        if ((has_C || has_alpha) && isfinite(*C))
            return slg_fail(err, SLG_EOPTION, "penalty none contradicts the given %s",
                            has_C ? "C" : "alpha");
        *C = INFINITY;
    } else if (options->penalty == SLG_PENALTY_ELASTICNET) {
        if (!has_ratio) *l1_ratio = 0.5;
    } else {
        *l1_ratio = options->penalty == SLG_PENALTY_L1;
        if (has_ratio && options->l1_ratio != *l1_ratio)
            return slg_fail(err, SLG_EOPTION, "penalty %s contradicts l1_ratio %g",
                            *l1_ratio > 0 ? "l1" : "l2", options->l1_ratio);
    }
    return SLG_OK;
}

void slg_options_force_penalty(slg_options *options, double C, double l1_ratio)
{
    options->C = C;
    options->l1_ratio = l1_ratio;
    options->given &= ~(bit(find("alpha")) | bit(find("penalty")));
    options->given |= bit(find("C")) | bit(find("l1_ratio"));
}
