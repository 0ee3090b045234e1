/* The encoding as the JSON text that a model carries (docs/model-format.md). */
#include "io/encoding.h"

#include "io/json_array.h"

#include <stdlib.h>

void slg_layout_free(slg_layout *layout)
{
    slg_dictionary_free(&layout->header);
    for (int role = 0; role < SLG_ROLE_COUNT; role++) slg_dictionary_free(&layout->columns[role]);
    slg_dictionary_free(&layout->positive);
}

void slg_encoding_free(slg_encoding *encoding)
{
    for (size_t f = 0; f < encoding->count; f++) slg_levels_free(&encoding->features[f].levels);
    free(encoding->features);
    *encoding = (slg_encoding){0};
}

/* ---- Writing ---- */

static json_t *names_to_json(const slg_dictionary *names)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < names->count; i++)
        list = slg_json_append(list, json_string(slg_dictionary_text(names, i)));
    return list;
}

/* Takes over `value`; returns `object`, or NULL after releasing it. */
static json_t *with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0) return object;
    json_decref(object);
    return NULL;
}

static json_t *feature_to_json(const slg_feature *feature)
{
    json_t *json = with(json_object(), "name", json_string(feature->name));
    if (feature->categorical) json = with(json, "levels", names_to_json(&feature->levels.names));
    else if (isfinite(feature->mean)) json = with(json, "mean", json_real(feature->mean));
    if (feature->baseline != SLG_NONE)
        json = with(json, "baseline", json_integer((json_int_t)feature->baseline));
    return feature->marks_missing ? with(json, "marks_missing", json_true()) : json;
}

static json_t *encoding_to_json(const slg_layout *layout, const slg_encoding *encoding)
{
    const slg_span missing = slg_choice_word(SLG_MISSING_CHOICES, layout->missing);
    const slg_span letter_case = slg_choice_word(SLG_CASE_CHOICES, layout->letter_case);
    json_t *json = json_pack("{sI si ss% ss% sb so}", "terms", (json_int_t)encoding->terms,
                             "first_index", layout->first_index, "missing", missing.text,
                             missing.length, "case", letter_case.text, letter_case.length, "named",
                             layout->named, "header", names_to_json(&layout->header));
    for (slg_role role = SLG_TARGET; role < SLG_FOLD; role++)
        if (layout->columns[role].count > 0)
            json = with(json, slg_role_name(role), names_to_json(&layout->columns[role]));
    if (layout->positive.count > 0) json = with(json, "positive", names_to_json(&layout->positive));
    if (!encoding->features) return json;
    json_t *features = json_array();
    for (size_t f = 0; features && f < encoding->count; f++)
        features = slg_json_append(features, feature_to_json(&encoding->features[f]));
    return with(json, "features", features);
}

static void add_term(slg_buffer *names, const char *column, const char *level)
{
    if (level) slg_buffer_print(names, "%s[%s]", column, level);
    else slg_buffer_add(names, column, strlen(column));
    slg_buffer_add(names, "", 1);
}

static slg_status write_terms(const slg_encoding *encoding, slg_report *report, slg_error *err)
{
    slg_buffer names = {0};
    for (const slg_feature *f = encoding->features; f < encoding->features + encoding->count; f++) {
        if (!f->categorical) add_term(&names, f->name, NULL);
        for (size_t level = 0; level < f->levels.names.count; level++)
            if (level != f->baseline)
                add_term(&names, f->name, slg_dictionary_text(&f->levels.names, level));
        if (f->marks_missing) add_term(&names, f->name, "NA"); /* which no level can be called */
    }
    const char **terms = names.failed ? NULL : calloc(encoding->terms + 1, sizeof *terms);
    for (size_t t = 0, at = 0; terms && t < encoding->terms && at < names.size; t++) {
        terms[t] = names.bytes + at;
        at += strlen(terms[t]) + 1;
    }
    const slg_status status =
        terms ? slg_report_set(report, "terms", slg_vector(terms, SLG_TEXT, encoding->terms), err)
              : slg_out_of_memory(err);
    free(terms);
    slg_buffer_free(&names);
    return status;
}

static int add_to_buffer(const char *bytes, size_t count, void *buffer)
{
    slg_buffer_add(buffer, bytes, count);
    return 0;
}

slg_status slg_encoding_write(const slg_layout *layout, const slg_encoding *encoding,
                              slg_report *report, slg_error *err)
{
    if (encoding->features) SLG_TRY(write_terms(encoding, report, err));
    json_t *json = encoding_to_json(layout, encoding);
    slg_buffer text = {0};
    const bool made = json && json_dump_callback(json, add_to_buffer, &text, JSON_COMPACT) == 0;
    const slg_status status =
        made && !text.failed
            ? slg_report_set(report, "encoding", slg_vector(&text.bytes, SLG_TEXT, 1), err)
            : slg_out_of_memory(err);
    json_decref(json);
    slg_buffer_free(&text);
    return status;
}

/* ---- Reading ---- */

static slg_status corrupt(const char *part, slg_error *err)
{
    return slg_fail(err, SLG_EINVAL, "the model's encoding is corrupt: %s", part);
}

static slg_status names_from_json(const json_t *list, slg_dictionary *names, slg_error *err)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        const size_t number = name ? slg_dictionary_put(names, name, i) : SLG_NONE;
        SLG_TRY(slg_dictionary_check(names, err));
        if (number != i) return corrupt("a name is repeated, or is not text", err);
    }
    return SLG_OK;
}

static slg_status feature_from_json(const json_t *json, slg_layout *layout, slg_feature *feature,
                                    slg_error *err)
{
    const json_t *levels = json_object_get(json, "levels"), *mean = json_object_get(json, "mean");
    const json_t *baseline = json_object_get(json, "baseline");
    const char *name = json_string_value(json_object_get(json, "name"));
    if (!name) return corrupt("a feature has no name", err);
    slg_dictionary_put(&layout->columns[SLG_FEATURE], name, 0);
    feature->categorical = levels;
    feature->marks_missing = json_is_true(json_object_get(json, "marks_missing"));
    feature->mean = json_is_number(mean) ? json_number_value(mean) : NAN;
    feature->baseline = baseline ? (size_t)json_integer_value(baseline) : SLG_NONE;
    for (size_t i = 0; i < json_array_size(levels); i++) {
        const char *level = json_string_value(json_array_get(levels, i));
        if (level) SLG_TRY(slg_levels_add(&feature->levels, level, layout->letter_case, err));
        if (feature->levels.names.count <= i)
            return corrupt("a level is repeated, or is not text", err);
    }
    if (!baseline || feature->baseline < feature->levels.names.count) return SLG_OK;
    return corrupt("a baseline is no level", err);
}

static slg_status make_features(slg_encoding *encoding, size_t count, slg_error *err)
{
    encoding->features = calloc(count + 1, sizeof *encoding->features);
    if (!encoding->features) return slg_out_of_memory(err);
    encoding->count = count;
    for (size_t f = 0; f < count; f++)
        encoding->features[f] = (slg_feature){.slot = f, .mean = NAN, .baseline = SLG_NONE};
    return SLG_OK;
}

static slg_status features_from_json(const json_t *list, slg_layout *layout, slg_encoding *encoding,
                                     slg_error *err)
{
    SLG_TRY(make_features(encoding, json_array_size(list), err));
    size_t terms = 0;
    for (size_t f = 0; f < encoding->count; f++) {
        SLG_TRY(feature_from_json(json_array_get(list, f), layout, &encoding->features[f], err));
        terms += slg_feature_terms(&encoding->features[f]);
    }
    const slg_dictionary *names = &layout->columns[SLG_FEATURE];
    SLG_TRY(slg_dictionary_check(names, err));
    if (names->count < encoding->count) return corrupt("a feature is repeated", err);
    for (size_t f = 0; f < encoding->count; f++)
        encoding->features[f].name = slg_dictionary_text(names, f);
    return terms == encoding->terms ? SLG_OK : corrupt("its features do not make its terms", err);
}

static slg_status encoding_from_json(json_t *json, slg_layout *layout, slg_encoding *encoding,
                                     slg_error *err)
{
    json_int_t terms = 0;
    int named = 0;
    const char *missing = NULL, *letter_case = NULL;
    if (json_unpack(json, "{sI si ss ss sb}", "terms", &terms, "first_index", &layout->first_index,
                    "missing", &missing, "case", &letter_case, "named", &named) != 0)
        return corrupt("a part is absent", err);
    layout->named = named;
    layout->missing = slg_choice_number(SLG_MISSING_CHOICES, missing);
    layout->letter_case = slg_choice_number(SLG_CASE_CHOICES, letter_case);
    encoding->terms = terms;
    if (terms < 0 || layout->missing < 0 || layout->letter_case < 0 || (layout->first_index & ~1))
        return corrupt("a setting is out of range", err);
    SLG_TRY(names_from_json(json_object_get(json, "header"), &layout->header, err));
    SLG_TRY(names_from_json(json_object_get(json, "positive"), &layout->positive, err));
    for (slg_role role = SLG_TARGET; role < SLG_FOLD; role++)
        SLG_TRY(names_from_json(json_object_get(json, slg_role_name(role)), &layout->columns[role],
                                err));
    const json_t *features = json_object_get(json, "features");
    return features ? features_from_json(features, layout, encoding, err) : SLG_OK;
}

/* Makes each term a column of numbers, named by `terms` if that has a `ptr`. */
static slg_status terms_as_columns(slg_array terms, slg_layout *layout, slg_encoding *encoding,
                                   slg_error *err)
{
    slg_dictionary *names = &layout->columns[SLG_FEATURE];
    slg_dictionary_free(&layout->header);
    layout->named = terms.ptr;
    SLG_TRY(make_features(encoding, encoding->terms, err));
    for (size_t f = 0; f < encoding->count; f++) {
        char numbered[24];
        (void)snprintf(numbered, sizeof numbered, "x%zu", f + 1);
        const char *name = terms.ptr ? slg_text_at(terms, f) : numbered;
        slg_dictionary_put(&layout->header, name, f);
        slg_dictionary_put(names, name, f);
    }
    SLG_TRY(slg_dictionary_check(&layout->header, err));
    SLG_TRY(slg_dictionary_check(names, err));
    if (names->count < encoding->count)
        return slg_fail(err, SLG_EINVAL, "two of the model's terms have the same name");
    for (size_t f = 0; f < encoding->count; f++)
        encoding->features[f].name = slg_dictionary_text(names, f);
    return SLG_OK;
}

slg_status slg_encoding_name_terms(slg_layout *layout, slg_encoding *encoding, slg_error *err)
{
    slg_dictionary_free(&layout->columns[SLG_TARGET]); /* that was a column of another file */
    return terms_as_columns((slg_array){0}, layout, encoding, err);
}

slg_status slg_encoding_read(const slg_report *report, slg_layout *layout, slg_encoding *encoding,
                             slg_error *err)
{
    slg_array coef = {0}, terms = {0};
    const bool has_coef = slg_report_get(report, "coef", &coef, NULL) == SLG_OK;
    const char *text = slg_report_text(report, "encoding");
    if (!text) {
        if (!has_coef)
            return slg_fail(err, SLG_EINVAL, "`like` is no report of a model or a design");
        layout->first_index = 1;
        encoding->terms = coef.cols;
        const bool named = slg_report_get(report, "terms", &terms, NULL) == SLG_OK &&
                           terms.type == SLG_TEXT && terms.rows * terms.cols == coef.cols;
        return named ? terms_as_columns(terms, layout, encoding, err) : SLG_OK;
    }
    json_error_t error;
    json_t *json = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (!json) return *error.text ? corrupt(error.text, err) : slg_out_of_memory(err);
    const slg_status status = encoding_from_json(json, layout, encoding, err);
    json_decref(json);
    if (status != SLG_OK || !has_coef || (size_t)coef.cols == encoding->terms) return status;
    return corrupt("its terms are not those of the coefficients", err);
}
