#include "io/json_array.h"

#include "io/base64.h"

#include <string.h>

enum { MOST_IN_DECIMAL = 1 << 14, FEWEST_SPARSE = 32 };
static const double MOST_ELEMENTS = 0x1p32;

/* ---- Writing ---- */

json_t *slg_json_append(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0) return list;
    json_decref(list);
    return NULL;
}

static json_t *element_to_json(slg_array array, size_t i)
{
    if (array.type == SLG_TEXT) return json_string(((const char *const *)array.ptr)[i]);
    const double x = ((const double *)array.ptr)[i];
    if (!isfinite(x)) return json_string(isnan(x) ? "nan" : x > 0 ? "inf" : "-inf");
    const bool whole = x == floor(x) && fabs(x) < 0x1p53 && (x != 0 || !signbit(x));
    return whole ? json_integer((json_int_t)x) : json_real(x);
}

static json_t *list_to_json(slg_array array, size_t first, size_t count)
{
    json_t *list = json_array();
    for (size_t i = first; list && i < first + count; i++)
        list = slg_json_append(list, element_to_json(array, i));
    return list;
}

bool slg_json_write(FILE *stream, json_t *json)
{
    const bool written = json && json_dumpf(json, stream, JSON_ENCODE_ANY) == 0;
    json_decref(json);
    return written || ferror(stream);
}

static bool write_numbers(FILE *stream, const char *key, const double *values, size_t count)
{
    (void)fprintf(stream, ", \"%s\": ", key);
    if (count <= MOST_IN_DECIMAL)
        return slg_json_write(stream, list_to_json(slg_vector(values, SLG_F64, count), 0, count));
    (void)fputc('"', stream);
    slg_base64_write(values, count, stream);
    (void)fputc('"', stream);
    return true;
}

static bool write_sparse(FILE *stream, const double *all, size_t stored)
{
    slg_arena scratch = {0};
    double *indices = SLG_TAKE(&scratch, double, stored);
    double *values = SLG_TAKE(&scratch, double, stored);
    for (size_t i = 0, k = 0; indices && values && k < stored; i++)
        if (slg_is_stored(all[i])) {
            indices[k] = (double)i;
            values[k++] = all[i];
        }
    const bool written = indices && values && write_numbers(stream, "indices", indices, stored) &&
                         write_numbers(stream, "values", values, stored);
    slg_arena_free(&scratch);
    return written;
}

static json_t *plain_to_json(slg_array array)
{
    if (array.rows == 1 && array.cols == 1) return element_to_json(array, 0);
    if (array.cols == 1) return list_to_json(array, 0, array.rows);
    json_t *rows = json_array();
    for (int64_t i = 0; rows && i < array.rows; i++)
        rows = slg_json_append(rows, list_to_json(array, i * array.cols, array.cols));
    return rows;
}

bool slg_array_write(FILE *stream, slg_array array)
{
    const size_t count = array.rows * array.cols;
    if (array.type == SLG_TEXT && count > 0) return slg_json_write(stream, plain_to_json(array));
    size_t stored = 0;
    bool finite = true;
    for (const double *x = array.ptr, *end = x + count; x < end; x++) {
        stored += slg_is_stored(*x);
        finite &= isfinite(*x) != 0;
    }
    const bool sparse = count >= FEWEST_SPARSE && 2 * stored < count;
    if (!sparse && finite && count > 0 && count <= MOST_IN_DECIMAL)
        return slg_json_write(stream, plain_to_json(array));

    (void)fprintf(stream, "{\"shape\": [%lld, %lld]", (long long)array.rows, (long long)array.cols);
    const char *key = array.type == SLG_TEXT ? "texts" : "values";
    const bool written = sparse ? write_sparse(stream, array.ptr, stored)
                                : write_numbers(stream, key, array.ptr, count);
    (void)fputc('}', stream);
    return written;
}

/* ---- Reading ---- */

/* The quote that closes the string at `open`, or `end`. */
static const char *closing_quote(const char *open, const char *end)
{
    for (const char *at = open + 1; (at = memchr(at, '"', end - at)); at++) {
        const char *slashes = at;
        while (slashes[-1] == '\\') slashes--;
        if ((at - slashes) % 2 == 0) return at;
    }
    return end;
}

void slg_json_outline(slg_span text, slg_buffer *outline)
{
    enum { ARRAY_DEPTH = 3 }; /* in braces: the file, its entries, an array */
    const char *copied = text.text, *end = text.text + text.length;
    ptrdiff_t depth = 0;
    for (const char *at = text.text; at < end; at++) {
        depth += (*at == '{') - (*at == '}');
        if (*at != '"') continue;
        const char *open = at;
        at = closing_quote(open, end);
        if (at == end) break;
        if (depth != ARRAY_DEPTH || memchr(open, '\\', at - open)) continue;
        const char *before = open - 1;
        while (*before && strchr(" \t\r\n", *before)) before--;
        if (*before != ':') continue;
        slg_buffer_add(outline, copied, open - copied);
        slg_buffer_print(outline, "%td", open - text.text);
        copied = at + 1;
    }
    slg_buffer_add(outline, copied, end - copied);
}

/* A string, whether in the outline or left behind in `text`; otherwise nothing. */
static slg_span string_of(const json_t *json, slg_span text)
{
    const size_t offset = json_integer_value(json);
    if (offset == 0 || offset >= text.length || text.text[offset] != '"')
        return (slg_span){json_string_value(json), json_string_length(json)};
    const char *open = text.text + offset;
    return (slg_span){open + 1, closing_quote(open, text.text + text.length) - open - 1};
}

static bool number_from_json(const json_t *json, double *value)
{
    *value = json_number_value(json);
    const char *word = json_string_value(json);
    if (!word) return json_is_number(json);
    *value = strcmp(word, "inf") == 0 ? INFINITY : strcmp(word, "-inf") == 0 ? -INFINITY : NAN;
    return !isnan(*value) || strcmp(word, "nan") == 0;
}

static slg_status numbers_from_json(const json_t *json, slg_span text, slg_arena *arena,
                                    double **values, size_t *count, slg_error *err)
{
    const slg_span base64 = string_of(json, text);
    *count = base64.text ? base64.length / 4 * 3 / 8 : json_array_size(json);
    *values = SLG_TAKE(arena, double, *count);
    if (!*values) return slg_arena_check(arena, err);
    if (base64.text) {
        const bool valid = slg_base64_length(*count) == base64.length &&
                           slg_base64_decode(base64.text, *count, *values);
        return valid ? SLG_OK : slg_fail(err, SLG_EINVAL, "its base64 is damaged");
    }
    if (!json_is_array(json)) return slg_fail(err, SLG_EINVAL, "it has no list of values");
    for (size_t i = 0; i < *count; i++)
        if (!number_from_json(json_array_get(json, i), *values + i))
            return slg_fail(err, SLG_EINVAL, "its value %zu is not a number", i);
    return SLG_OK;
}

static slg_status scatter(const json_t *json, slg_span text, const double *values, size_t count,
                          slg_arena *arena, slg_array *array, slg_error *err)
{
    double *indices = NULL, previous = -1;
    size_t index_count = 0;
    SLG_TRY(numbers_from_json(json, text, arena, &indices, &index_count, err));
    if (index_count != count)
        return slg_fail(err, SLG_EINVAL, "it has %zu indices for %zu values", index_count, count);
    double *all = SLG_TAKE(arena, double, array->rows * array->cols);
    if (!all) return slg_arena_check(arena, err);
    for (size_t k = 0; k < count; previous = indices[k++]) {
        if (!(indices[k] > previous && indices[k] < (double)(array->rows * array->cols)) ||
            indices[k] != floor(indices[k]))
            return slg_fail(err, SLG_EINVAL, "its index %zu is out of order or of range", k);
        all[(size_t)indices[k]] = values[k];
    }
    array->ptr = all;
    return SLG_OK;
}

static slg_status shaped_from_json(const json_t *json, slg_span text, slg_arena *arena,
                                   slg_array *array, slg_error *err)
{
    json_int_t rows = -1, cols = -1;
    if (json_unpack(json_object_get(json, "shape"), "[II!]", &rows, &cols) != 0 || rows < 0 ||
        cols < 0)
        return slg_fail(err, SLG_EINVAL, "its shape is not two counts");
    if (fmax((double)rows, 1) * fmax((double)cols, 1) > MOST_ELEMENTS)
        return slg_fail(err, SLG_EINVAL, "its shape is past the limit of 2^32 elements");
    if (rows * cols == 0 && json_object_get(json, "texts")) {
        *array = slg_row_major(NULL, SLG_TEXT, rows, cols);
        return SLG_OK;
    }
    double *values = NULL;
    size_t count = 0;
    SLG_TRY(numbers_from_json(json_object_get(json, "values"), text, arena, &values, &count, err));
    *array = slg_row_major(values, SLG_F64, rows, cols);
    const json_t *indices = json_object_get(json, "indices");
    if (indices) return scatter(indices, text, values, count, arena, array, err);
    if (count == (size_t)(rows * cols)) return SLG_OK;
    return slg_fail(err, SLG_EINVAL, "it has %zu values for a shape of %lld x %lld", count, rows,
                    cols);
}

/* A single value stands for a list of one. */
static size_t length_of(const json_t *json)
{
    return json_is_array(json) ? json_array_size(json) : 1;
}
static const json_t *item_of(const json_t *json, size_t i)
{
    return json_is_array(json) ? json_array_get(json, i) : json;
}

slg_status slg_array_from_json(const json_t *json, slg_span file, slg_arena *arena,
                               slg_array *array, slg_error *err)
{
    if (json_is_object(json)) return shaped_from_json(json, file, arena, array, err);
    const size_t rows = length_of(json), cols = length_of(item_of(json, 0));
    for (size_t i = 0; i < rows; i++)
        if (length_of(item_of(json, i)) != cols)
            return slg_fail(err, SLG_EINVAL, "its rows differ in length");
    const bool text = json_is_string(item_of(item_of(json, 0), 0));
    void *elements = slg_take(arena, rows * cols, text ? sizeof(char *) : sizeof(double));
    if (!elements) return slg_arena_check(arena, err);
    for (size_t i = 0; i < rows * cols; i++) {
        const json_t *item = item_of(item_of(json, i / cols), i % cols);
        if (text ? !json_is_string(item) : !json_is_number(item))
            return slg_fail(err, SLG_EINVAL, "its value %zu is not a %s", i,
                            text ? "text" : "number");
        if (text) ((const char **)elements)[i] = json_string_value(item);
        else ((double *)elements)[i] = json_number_value(item);
    }
    *array = slg_row_major(elements, text ? SLG_TEXT : SLG_F64, rows, cols);
    return SLG_OK;
}
