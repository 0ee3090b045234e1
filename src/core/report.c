#include "core/report.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* One allocation: this header, the payload, the name. */
typedef struct entry {
    struct entry *next;
    const char *name;
    slg_array value;
    double payload[];
} entry;

struct slg_report {
    entry *first;
    bool failed;
};

slg_status slg_report_create(slg_report **out, slg_error *err)
{
    if (!out) return slg_fail(err, SLG_EINVAL, "out must not be NULL");
    *out = calloc(1, sizeof **out);
    return *out ? SLG_OK : slg_fail(err, SLG_ENOMEM, "out of memory for a report");
}

void slg_report_free(slg_report *report)
{
    if (!report) return;
    for (entry *e = report->first, *next = NULL; e; e = next) {
        next = e->next;
        free(e);
    }
    free(report);
}

static entry *create_entry(slg_report *report, const char *name, slg_type type, size_t rows,
                           size_t cols, size_t text_bytes)
{
    const size_t name_bytes = strlen(name) + 1, bytes = rows * cols * sizeof(double) + text_bytes;
    entry *e = NULL;
    if ((double)rows * (double)cols < 0x1p56) /* calloc passes the allocator's fast cache by */
        e = bytes < 1024 ? malloc(sizeof *e + bytes + name_bytes)
                         : calloc(1, sizeof *e + bytes + name_bytes);
    if (!e) {
        report->failed = true;
        return NULL;
    }
    if (bytes < 1024) memset(e, 0, sizeof *e + bytes);
    e->name = memcpy((char *)e->payload + bytes, name, name_bytes);
    e->value = slg_row_major(e->payload, type, (int64_t)rows, (int64_t)cols);
    return e;
}

static void insert(slg_report *report, entry *e)
{
    entry **link = &report->first;
    while (*link && !slg_same_name((*link)->name, e->name)) link = &(*link)->next;
    if (*link) e->next = (*link)->next;
    free(*link);
    *link = e;
}

double *slg_report_reserve(slg_report *report, const char *name, size_t rows, size_t cols)
{
    entry *e = create_entry(report, name, SLG_F64, rows, cols, 0);
    if (!e) return NULL;
    insert(report, e);
    return e->payload;
}

static const char *text_at(slg_array array, int64_t i, int64_t j)
{
    const char *text =
        ((const char *const *)array.ptr)[i * array.row_stride + j * array.col_stride];
    return text ? text : "";
}

static entry *copy_texts(slg_report *report, const char *name, slg_array value)
{
    size_t text_bytes = 0;
    for (int64_t i = 0; i < value.rows; i++)
        for (int64_t j = 0; j < value.cols; j++) text_bytes += strlen(text_at(value, i, j)) + 1;
    entry *e = create_entry(report, name, SLG_TEXT, value.rows, value.cols, text_bytes);
    if (!e) return NULL;
    char **texts = (void *)e->payload, *next = (char *)(e->payload + value.rows * value.cols);
    for (int64_t i = 0; i < value.rows; i++)
        for (int64_t j = 0; j < value.cols; j++) {
            *texts++ = next;
            next = stpcpy(next, text_at(value, i, j)) + 1;
        }
    return e;
}

static entry *copy_numbers(slg_report *report, const char *name, slg_array value)
{
    entry *e = create_entry(report, name, SLG_F64, value.rows, value.cols, 0);
    for (int64_t i = 0; e && i < value.rows; i++)
        for (int64_t j = 0; j < value.cols; j++) {
            const double x = slg_at(value, i, j);
            /* Pages of zeros stay unmapped, which keeps a wide sparse model small. */
            if (x != 0 || signbit(x)) e->payload[i * value.cols + j] = x;
        }
    return e;
}

void slg_report_put(slg_report *report, const char *name, slg_array value)
{
    entry *e = (value.type == SLG_TEXT ? copy_texts : copy_numbers)(report, name, value);
    if (e) insert(report, e);
}

void slg_report_put_number(slg_report *report, const char *name, double value)
{
    slg_report_put(report, name, slg_vector(&value, SLG_F64, 1));
}

void slg_report_put_text(slg_report *report, const char *name, const char *value)
{
    slg_report_put(report, name, slg_vector(&value, SLG_TEXT, 1));
}

void slg_report_put_all(slg_report *report, const slg_report *source)
{
    for (const entry *e = source->first; e; e = e->next) slg_report_put(report, e->name, e->value);
}

slg_status slg_report_check(slg_report *report, slg_error *err)
{
    if (!report->failed) return SLG_OK;
    report->failed = false;
    return slg_fail(err, SLG_ENOMEM, "out of memory for a report entry");
}

slg_status slg_report_set(slg_report *report, const char *name, slg_array value, slg_error *err)
{
    if (!report || !name) return slg_fail(err, SLG_EINVAL, "report and name must not be NULL");
    if (value.rows < 0 || value.cols < 0 || (unsigned)value.type > SLG_TEXT ||
        (!value.ptr && value.rows > 0 && value.cols > 0))
        return slg_fail(err, SLG_EINVAL, "the value for '%s' is not a valid array", name);
    slg_report_put(report, name, value);
    return slg_report_check(report, err);
}

slg_array slg_report_find(const slg_report *report, const char *name)
{
    for (const entry *e = report && name ? report->first : NULL; e; e = e->next)
        if (slg_same_name(e->name, name)) return e->value;
    return (slg_array){0};
}

slg_status slg_report_get(const slg_report *report, const char *name, slg_array *value,
                          slg_error *err)
{
    if (!name || !value) return slg_fail(err, SLG_EINVAL, "name and value must not be NULL");
    *value = slg_report_find(report, name);
    return value->ptr ? SLG_OK : slg_fail(err, SLG_EINVAL, "there is no entry '%s'", name);
}

double slg_report_number(const slg_report *report, const char *name)
{
    const slg_array value = slg_report_find(report, name);
    const bool found = value.ptr && value.type == SLG_F64 && value.rows * value.cols > 0;
    return found ? slg_at(value, 0, 0) : NAN;
}

const char *slg_report_text(const slg_report *report, const char *name)
{
    const slg_array value = slg_report_find(report, name);
    const bool found = value.ptr && value.type == SLG_TEXT && value.rows * value.cols > 0;
    return found ? text_at(value, 0, 0) : NULL;
}

const char *slg_report_name(const slg_report *report, int64_t index)
{
    const entry *e = report && index >= 0 ? report->first : NULL;
    for (; e && index > 0; index--) e = e->next;
    return e ? e->name : NULL;
}
