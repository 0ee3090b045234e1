#include "io/text.h"

#include "core/numbers.h"

#include <stdlib.h>
#include <utf8proc.h>

const char *slg_copy_text(slg_arena *arena, slg_span span)
{
    char *copy = SLG_TAKE(arena, char, span.length + 1);
    return copy ? memcpy(copy, span.text, span.length) : NULL;
}

int slg_quotable(slg_span span)
{
    size_t length = slg_min(span.length, 60);
    while (length > 0 && length < span.length && (span.text[length] & 0xC0) == 0x80) length--;
    return (int)length;
}

size_t slg_count_byte(const char *text, size_t length, char byte)
{
    enum { BLOCK = 240 }; /* a count this small fits the byte lanes of a vector */
    size_t count = 0, i = 0;
    for (; i + BLOCK <= length; i += BLOCK) {
        unsigned char in_block = 0;
        for (size_t k = 0; k < BLOCK; k++) in_block += text[i + k] == byte;
        count += in_block;
    }
    for (; i < length; i++) count += text[i] == byte;
    return count;
}

/* NUL does not count as ASCII here. */
bool slg_is_ascii(const char *text, size_t length)
{
    unsigned char bits = 0;
    for (size_t i = 0; i < length; i++)
        bits |= (unsigned char)text[i] | (unsigned char)(text[i] - 1);
    return bits < 0x80;
}

static utf8proc_ssize_t decode(const char *text, size_t length, utf8proc_int32_t *code)
{
    return utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)length, code);
}

const char *slg_find_bad_text(const char *text, size_t length)
{
    for (const char *end = text + length; text < end;) {
        utf8proc_int32_t code = (unsigned char)*text;
        const utf8proc_ssize_t size = code < 0x80 ? 1 : decode(text, end - text, &code);
        if (size < 0 || code == 0) return text;
        text += size;
    }
    return NULL;
}

/* The size of the space at the start or the end of a span that is not empty, or 0. */
static size_t space_at(slg_span span, bool end)
{
    static const char *const wide[] = {"\u00A0", "\u202F", "\u200B", "\u3000"};
    const unsigned char c = span.text[end ? span.length - 1 : 0];
    if (c < 0x80) return c == ' ' || (c >= '\t' && c <= '\r');
    for (size_t i = 0; i < sizeof wide / sizeof *wide; i++) {
        const size_t size = strlen(wide[i]);
        if (size <= span.length &&
            memcmp(span.text + (end ? span.length - size : 0), wide[i], size) == 0)
            return size;
    }
    return 0;
}

static slg_span trim_spaces(slg_span span)
{
    size_t size = 0;
    while (span.length > 0 && (size = space_at(span, false)))
        span = (slg_span){span.text + size, span.length - size};
    while (span.length > 0 && (size = space_at(span, true))) span.length -= size;
    return span;
}

slg_span slg_trim(slg_span span)
{
    span = trim_spaces(span);
    const bool quoted =
        span.length >= 2 && span.text[0] == '\'' && span.text[span.length - 1] == '\'';
    return quoted ? trim_spaces((slg_span){span.text + 1, span.length - 2}) : span;
}

const char *slg_normalize(const char *text, bool fold_case, slg_buffer *out)
{
    const size_t length = strlen(text);
    out->size = 0;
    if (slg_is_ascii(text, length)) {
        slg_buffer_add(out, text, length);
        for (size_t i = 0; fold_case && i < out->size; i++)
            if (text[i] >= 'A' && text[i] <= 'Z') out->bytes[i] += 'a' - 'A';
        return slg_buffer_text(out);
    }
    utf8proc_uint8_t *mapped = NULL;
    const utf8proc_ssize_t size = utf8proc_map(
        (const utf8proc_uint8_t *)text, (utf8proc_ssize_t)length, &mapped,
        UTF8PROC_STABLE | UTF8PROC_COMPOSE | (fold_case ? UTF8PROC_CASEFOLD | UTF8PROC_COMPAT : 0));
    out->failed |= size == UTF8PROC_ERROR_NOMEM;
    if (size < 0) slg_buffer_add(out, text, length); /* a setting need not be valid UTF-8 */
    else slg_buffer_add(out, mapped, size);
    free(mapped);
    return slg_buffer_text(out);
}

bool slg_is_plain_word(const char *text)
{
    size_t letters = 0, capitals = 0, inner_capitals = 0;
    utf8proc_int32_t code = 0, first = 0;
    bool inside = false, varied = false;
    utf8proc_ssize_t size = 0;
    for (const char *at = text; *at && (size = decode(at, -1, &code)) > 0; at += size) {
        const utf8proc_category_t category = utf8proc_category(code);
        const bool capital = category == UTF8PROC_CATEGORY_LU;
        inner_capitals += capital && inside;
        inside = capital || category == UTF8PROC_CATEGORY_LL;
        if (!inside) continue;
        if (letters++ == 0) first = utf8proc_tolower(code);
        varied |= utf8proc_tolower(code) != first;
        capitals += capital;
    }
    if (!varied || (inner_capitals > 0 && capitals < letters)) return false;
    if (letters > 2 || !slg_is_ascii(text, strlen(text))) return true;
    /* Most pairs of letters are codes, such as Co and CO. */
    const char pair[] = {(char)(text[0] | 0x20), (char)(text[1] | 0x20), '\0'};
    return !text[2] && strstr("no|ok|up|on|ja|si", pair);
}

size_t slg_typing_distance(const char *typed, const char *meant)
{
    enum { LONGEST = 63 };
    const size_t m = strlen(typed), n = strlen(meant);
    if (m > LONGEST || n > LONGEST) return SIZE_MAX;
    unsigned char d[LONGEST + 1][LONGEST + 1]; /* between the first i and the first j letters */
    for (size_t i = 0; i <= m; i++)
        for (size_t j = 0; j <= n; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0)
                best = slg_min(slg_min(d[i - 1][j], d[i][j - 1]) + 1,
                               d[i - 1][j - 1] + ((typed[i - 1] | 0x20) != (meant[j - 1] | 0x20)));
            if (i > 1 && j > 1 && typed[i - 1] == meant[j - 2] && typed[i - 2] == meant[j - 1])
                best = slg_min(best, d[i - 2][j - 2] + 1);
            d[i][j] = best;
        }
    return d[m][n] <= (m + 1) / 3 ? d[m][n] : SIZE_MAX;
}
