/* Which kind of file a source holds, by its content. */
#include "io/number.h"
#include "io/table.h"

#include <stdlib.h>

enum { CLEAR_LEAD = 200 };

static slg_status refuse_other_formats(const slg_source *source, slg_error *err)
{
    static const struct {
        const char *magic, *what;
    } others[] = {
        {"PK\x03\x04", "a zip archive, such as .xlsx or .npz; save it as CSV or .npy"},
        {"\xD0\xCF\x11\xE0", "an Excel workbook; save it as CSV"},
        {"PAR1\x15", "a Parquet file; save it as CSV"},
        {"BZh91AY", "compressed by bzip2; pipe it through bzcat"},
        {"\3757zXZ", "compressed by xz; pipe it through xzcat"},
        {"\x28\xB5\x2F\xFD", "compressed by zstd; pipe it through zstdcat"},
        {"{\n  \"format\": \"softlogit", "a model, and not data"},
        {"{\"", "JSON; save it as CSV"},
        {"[{\"", "JSON; save it as CSV"},
        {"<!DOCTYPE ", "a web page; if it should be data, download the raw file"},
        {"<?xml ", "XML; save it as CSV"},
        {"SQLite format 3", "an SQLite database; export the table as CSV"},
        {"\x89HDF", "an HDF5 file; save it as CSV or .npy"},
    };
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (slg_starts_with(slg_span_in(&source->ahead), others[i].magic))
            return slg_fail(err, SLG_EINVAL, "%s is %s", source->name, others[i].what);
    return SLG_OK;
}

static bool is_pair(slg_span token)
{
    const size_t digits = strspn(token.text, "0123456789");
    double value = 0;
    return slg_starts_with(token, "qid:") ||
           (digits > 0 && token.text[digits] == ':' &&
            slg_read_number(token.text + digits + 1, token.length - digits - 1, '.', &value));
}

static slg_span next_token(const char **at)
{
    *at += strspn(*at, " \t\r");
    const slg_span token = {*at, strcspn(*at, " \t\r\n#")};
    *at += token.length;
    return token;
}

/* A number, then several tokens that each hold a colon: a row of LIBSVM, if perhaps a faulty one.
 */
static bool has_only_colons(const char *at)
{
    slg_span token = next_token(&at);
    double label = 0;
    if (!slg_read_number(token.text, token.length, '.', &label)) return false;
    size_t count = 0;
    for (; (token = next_token(&at)).length > 0; count++)
        if (!memchr(token.text, ':', token.length)) return false;
    return count >= 2;
}

/* A line with a label alone, or a comment, would fit either format. */
static bool is_libsvm(slg_span sample)
{
    int votes = 0;
    for (const char *at = sample.text, *end = at + sample.length;
         at < end && abs(votes) < CLEAR_LEAD;) {
        const char *line = at;
        const slg_span first = next_token(&at), second = next_token(&at), third = next_token(&at);
        const bool labelled =
            first.length > 0 && strspn(first.text, "0123456789+-.,eE") >= first.length;
        double label = 0;
        const bool pairs = is_pair(second.length ? second : first) &&
                           (third.length ? is_pair(third) : labelled || is_pair(first));
        if (pairs || has_only_colons(line)) votes++;
        else if (second.length > 0 ||
                 (first.length > 0 && !slg_read_number(first.text, first.length, '.', &label)))
            votes--;
        at = (const char *)memchr(at, '\n', end - at) + 1;
    }
    return votes > 0;
}

slg_status slg_guess_format(slg_source *source, slg_format *format, slg_error *err)
{
    if (*format == SLG_ANY_FORMAT && slg_starts_with(slg_span_in(&source->ahead), SLG_NPY_MAGIC))
        *format = SLG_NPY;
    if (*format == SLG_NPY) return SLG_OK;
    SLG_TRY(refuse_other_formats(source, err));
    slg_span sample = {0};
    SLG_TRY(slg_sample_lines(source, 1, &sample, err));
    if (*format == SLG_ANY_FORMAT) *format = is_libsvm(sample) ? SLG_LIBSVM : SLG_DELIMITED;
    return SLG_OK;
}
