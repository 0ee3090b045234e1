#include "io/json_array.h"

#include "io/base64.h"

#include <string.h>

enum { MOST_IN_DECIMAL = 1 << 16, FEWEST_SPARSE = 32 };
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

static json_t *numbers_to_json(const double *values, size_t count, slg_arena *scratch)
{
    if (count <= MOST_IN_DECIMAL) return list_to_json(slg_vector(values, SLG_F64, count), 0, count);
    char *text = SLG_TAKE(scratch, char, slg_base64_length(count));
    if (!text) return NULL;
    slg_base64_encode(values, count, text);
    return json_stringn_nocheck(text, slg_base64_length(count));
}

static json_t *sparse_to_json(slg_array array, size_t stored, slg_arena *scratch)
{
    const double *all = array.ptr;
    double *indices = SLG_TAKE(scratch, double, stored),
           *values = SLG_TAKE(scratch, double, stored);
    if (!indices || !values) return NULL;
    for (size_t i = 0, k = 0; k < stored; i++)
        if (slg_is_stored(all[i])) {
            indices[k] = (double)i;
            values[k++] = all[i];
        }
    return json_pack("{s[II] so so}", "shape", (json_int_t)array.rows, (json_int_t)array.cols,
                     "indices", numbers_to_json(indices, stored, scratch), "values",
                     numbers_to_json(values, stored, scratch));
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

json_t *slg_array_to_json(slg_array array)
{
    const size_t count = array.rows * array.cols;
    if (array.type == SLG_TEXT && count > 0) return plain_to_json(array);
    size_t stored = 0;
    bool finite = true;
    for (const double *x = array.ptr, *end = x + count; x < end; x++) {
        stored += slg_is_stored(*x);
        finite &= isfinite(*x) != 0;
    }
    const bool sparse = count >= FEWEST_SPARSE && 2 * stored < count;
    if (!sparse && finite && count > 0 && count <= MOST_IN_DECIMAL) return plain_to_json(array);

    slg_arena scratch = {0};
    json_t *json =
        sparse ? sparse_to_json(array, stored, &scratch)
               : json_pack("{s[II] so}", "shape", (json_int_t)array.rows, (json_int_t)array.cols,
                           array.type == SLG_TEXT ? "texts" : "values",
                           numbers_to_json(array.ptr, count, &scratch));
    slg_arena_free(&scratch);
    return json;
}

/* ---- Reading ---- */

static bool number_from_json(const json_t *json, double *value)
{
    *value = json_number_value(json);
    const char *word = json_string_value(json);
    if (!word) return json_is_number(json);
    *value = strcmp(word, "inf") == 0 ? INFINITY : strcmp(word, "-inf") == 0 ? -INFINITY : NAN;
    return !isnan(*value) || strcmp(word, "nan") == 0;
}

static slg_status numbers_from_json(const json_t *json, slg_arena *arena, double **values,
                                    size_t *count, slg_error *err)
{
    const size_t length = json_string_length(json);
    *count = json_is_string(json) ? length / 4 * 3 / 8 : json_array_size(json);
    *values = SLG_TAKE(arena, double, *count);
    if (!*values) return slg_arena_check(arena, err);
    if (json_is_string(json)) {
        const bool valid = slg_base64_length(*count) == length &&
                           slg_base64_decode(json_string_value(json), *count, *values);
        return valid ? SLG_OK : slg_fail(err, SLG_EINVAL, "its base64 is damaged");
    }
    if (!json_is_array(json)) return slg_fail(err, SLG_EINVAL, "it has no list of values");
    for (size_t i = 0; i < *count; i++)
        if (!number_from_json(json_array_get(json, i), *values + i))
            return slg_fail(err, SLG_EINVAL, "its value %zu is not a number", i);
    return SLG_OK;
}

static slg_status scatter(const json_t *json, const double *values, size_t count, slg_arena *arena,
                          slg_array *array, slg_error *err)
{
    double *indices = NULL, previous = -1;
    size_t index_count = 0;
    SLG_TRY(numbers_from_json(json, arena, &indices, &index_count, err));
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

static slg_status shaped_from_json(const json_t *json, slg_arena *arena, slg_array *array,
                                   slg_error *err)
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
    SLG_TRY(numbers_from_json(json_object_get(json, "values"), arena, &values, &count, err));
    *array = slg_row_major(values, SLG_F64, rows, cols);
    const json_t *indices = json_object_get(json, "indices");
    if (indices) return scatter(indices, values, count, arena, array, err);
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

slg_status slg_array_from_json(const json_t *json, slg_arena *arena, slg_array *array,
                               slg_error *err)
{
    if (json_is_object(json)) return shaped_from_json(json, arena, array, err);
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
