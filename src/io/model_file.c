/* The model file: a model's report as JSON (docs/model-format.md). */
#include "core/parallel.h"
#include "io/json_array.h"
#include "io/source.h"
#include "io/text.h"

#include <endian.h>
#include <stdlib.h>

enum { VERSION = 1, MOST_ENTRIES = 1000 };
static const char FORMAT[] = "softlogit model";

/* ---- The checksum: of the values, so that it survives a reformatting of the JSON ---- */

static uint32_t crc_text(uint32_t crc, const char *text)
{
    return crc32_z(crc, (const Bytef *)text, strlen(text) + 1);
}

static uint32_t crc_entry(const char *name, slg_array value)
{
    enum { BATCH = 2048 }; /* zlib is slow on a few bytes at a time */
    uint64_t words[BATCH] = {htole64(value.rows), htole64(value.cols)};
    uint32_t crc = crc_text(0, name);
    const size_t count = value.rows * value.cols;
    size_t waiting = 2;
    for (size_t i = 0; value.type != SLG_TEXT && i < count; i++) {
        const double x = ((const double *)value.ptr)[i];
        if (x == 0) continue;
        uint64_t bits = UINT64_MAX; /* for every NaN */
        if (!isnan(x)) memcpy(&bits, &x, sizeof bits);
        words[waiting++] = htole64(i);
        words[waiting++] = htole64(bits);
        if (waiting < BATCH) continue;
        crc = crc32_z(crc, (const Bytef *)words, sizeof words);
        waiting = 0;
    }
    crc = crc32_z(crc, (const Bytef *)words, waiting * sizeof *words);
    for (size_t i = 0; value.type == SLG_TEXT && i < count; i++)
        crc = crc_text(crc, slg_text_at(value, i));
    return crc;
}

/* ---- Saving ---- */

static slg_status check_texts(const char *name, slg_array value, slg_error *err)
{
    bool valid = !slg_find_bad_text(name, strlen(name));
    for (int64_t i = 0; value.type == SLG_TEXT && i < value.rows * value.cols; i++)
        valid = valid && !slg_find_bad_text(slg_text_at(value, i), strlen(slg_text_at(value, i)));
    if (valid) return SLG_OK;
    return slg_fail(err, SLG_EINVAL, "the model's entry '%s' holds text that is not UTF-8", name);
}

/* Failed writes show at the commit. */
static slg_status write_model(FILE *stream, const slg_report *report, slg_error *err)
{
    (void)fprintf(stream, "{\n  \"format\": \"%s\",\n  \"version\": %d,\n  \"entries\": {", FORMAT,
                  VERSION);
    uint32_t checksum = 0;
    const char *before = "\n    ", *name = NULL;
    for (int64_t i = 0; (name = slg_report_name(report, i)); i++) {
        if (strcmp(name, "history") == 0 || strcmp(name, "seconds") == 0) continue;
        if (i >= MOST_ENTRIES)
            return slg_fail(err, SLG_EINVAL, "a model file holds at most %d entries", MOST_ENTRIES);
        slg_array value;
        SLG_TRY(slg_report_get(report, name, &value, err));
        SLG_TRY(check_texts(name, value, err));
        (void)fputs(before, stream);
        const bool named = slg_json_write(stream, json_string(name));
        (void)fputs(": ", stream);
        if (!named || !slg_array_write(stream, value)) return slg_out_of_memory(err);
        checksum += crc_entry(name, value);
        before = ",\n    ";
    }
    (void)fprintf(stream, "\n  },\n  \"checksum\": %u\n}\n", checksum);
    return SLG_OK;
}

slg_status slg_model_save(const slg_model *model, const char *path, slg_error *err)
{
    if (!model) return slg_fail(err, SLG_EINVAL, "model must not be NULL");
    slg_outfile *file = NULL;
    SLG_TRY(slg_outfile_open(path, &file, err));
    fenv_t host;
    slg_hold_environment(&host);
    slg_status status = write_model(slg_outfile_stream(file), slg_model_report(model), err);
    slg_restore_environment(&host);
    if (status == SLG_OK) status = slg_outfile_commit(file, err);
    slg_outfile_free(file);
    return status;
}

/* ---- Loading ---- */

static slg_status parse(slg_source *source, json_t **root, slg_error *err)
{
    SLG_TRY(slg_source_peek(source, 1, err));
    if (source->ahead.size == 0)
        return slg_fail(err, SLG_EINVAL, "%s is empty, and not a model", source->name);
    if (source->ahead.bytes[strspn(source->ahead.bytes, " \t\r\n")] != '{')
        return slg_fail(err, SLG_EINVAL, "%s is not a softlogit model, which is JSON",
                        source->name);
    SLG_TRY(slg_source_peek(source, SIZE_MAX, err));
    slg_buffer outline = {0};
    slg_json_outline(slg_span_in(&source->ahead), &outline);
    json_error_t error = {0};
    if (!outline.failed)
        *root = json_loadb(outline.bytes, outline.size, JSON_REJECT_DUPLICATES, &error);
    const bool cut = (size_t)error.position >= outline.size;
    slg_buffer_free(&outline);
    if (*root) return SLG_OK;
    if (!*error.text || json_error_code(&error) == json_error_out_of_memory)
        return slg_out_of_memory(err);

    return slg_fail(err, SLG_EINVAL, "the model %s is %s: line %d: %s", source->name,
                    cut ? "truncated" : "corrupt", error.line, error.text);
}

static slg_status check_version(const json_t *root, const char *path, slg_error *err)
{
    const char *format = json_string_value(json_object_get(root, "format"));
    if (!format || strcmp(format, FORMAT) != 0)
        return slg_fail(err, SLG_EINVAL, "%s is JSON, but not a softlogit model", path);
    const json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (version < 1) return slg_fail(err, SLG_EINVAL, "the model %s has no valid version", path);
    if (version <= VERSION) return SLG_OK;
    return slg_fail(err, SLG_EINVAL,
                    "the model %s has version %lld of the format, and this release reads up to "
                    "version %d: it needs a newer softlogit",
                    path, version, VERSION);
}

static slg_status read_entry(const char *name, const json_t *json, slg_span text, slg_report *parts,
                             uint32_t *checksum, slg_error *err)
{
    slg_arena arena = {0};
    slg_array value = {0};
    slg_error reason;
    slg_status status = slg_array_from_json(json, text, &arena, &value, &reason);
    if (status == SLG_OK) status = slg_report_set(parts, name, value, &reason);
    if (status == SLG_OK) *checksum += crc_entry(name, value);
    else slg_explain(err, "entry '%.60s': %s", name, reason.message);
    slg_arena_free(&arena);
    return status;
}

static slg_status read_entries(const json_t *root, slg_span text, slg_report *parts,
                               slg_model **out, slg_error *err)
{
    json_t *entries = json_object_get(root, "entries"), *json = NULL;
    if (json_object_size(entries) == 0 || json_object_size(entries) > MOST_ENTRIES)
        return slg_fail(err, SLG_EINVAL, "it must have from 1 to %d entries", MOST_ENTRIES);
    uint32_t checksum = 0;
    const char *name = NULL;
    json_object_foreach(entries, name, json)
        SLG_TRY(read_entry(name, json, text, parts, &checksum, err));
    const json_t *expected = json_object_get(root, "checksum");
    if (!expected || json_number_value(expected) == checksum)
        return slg_model_create(parts, out, err);
    return slg_fail(
        err, SLG_EINVAL,
        "its checksum does not match; if it was edited on purpose, remove the checksum");
}

static slg_status build(const json_t *root, const slg_source *source, slg_model **out,
                        slg_error *err)
{
    const char *path = source->name;
    SLG_TRY(check_version(root, path, err));
    slg_report *parts = NULL;
    SLG_TRY(slg_report_create(&parts, err));
    slg_error reason;
    const slg_status status = read_entries(root, slg_span_in(&source->ahead), parts, out, &reason);
    slg_report_free(parts);
    if (status == SLG_OK) return SLG_OK;
    return slg_fail(err, status, "the model %s %s: %s", path,
                    status == SLG_ENOMEM ? "cannot be loaded" : "is corrupt", reason.message);
}

slg_status slg_model_load(const char *path, slg_model **out, slg_error *err)
{
    if (out) *out = NULL;
    if (!path || !out) return slg_fail(err, SLG_EINVAL, "path and out must not be NULL");
    slg_source source;
    json_t *root = NULL;
    slg_status status = slg_source_open(&source, path, slg_reader_or_defaults(NULL), err);
    fenv_t host;
    slg_hold_environment(&host);
    if (status == SLG_OK) status = parse(&source, &root, err);
    if (status == SLG_OK) status = build(root, &source, out, err);
    slg_restore_environment(&host);
    json_decref(root);
    slg_source_close(&source);
    return status;
}
