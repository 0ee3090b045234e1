/* What a piece of UTF-8 text is, and when two are the same. */
#ifndef SLG_IO_TEXT_H
#define SLG_IO_TEXT_H

#include "core/arena.h"
#include "io/buffer.h"

#include <string.h>

#define SLG_BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct slg_span {
    const char *text;
    size_t length;
} slg_span;

static inline slg_span slg_span_of(const char *text) { return (slg_span){text, strlen(text)}; }

static inline slg_span slg_span_in(const slg_buffer *buffer)
{
    return (slg_span){slg_buffer_text(buffer), buffer->size};
}

static inline bool slg_span_is(slg_span span, const char *text)
{
    return strlen(text) == span.length && memcmp(span.text, text, span.length) == 0;
}

static inline bool slg_starts_with(slg_span span, const char *prefix)
{
    return strlen(prefix) <= span.length && memcmp(span.text, prefix, strlen(prefix)) == 0;
}

static inline bool slg_is_digit(char c) { return c >= '0' && c <= '9'; }

/* Element i of a vector of texts, or of a report's matrix of them. */
static inline const char *slg_text_at(slg_array texts, size_t i)
{
    return ((const char *const *)texts.ptr)[i];
}

/* A NUL-terminated copy, or NULL. */
const char *slg_copy_text(slg_arena *arena, slg_span span);

/* How many bytes of a value to quote in a message: the first few whole characters. */
int slg_quotable(slg_span span);
#define SLG_QUOTE(span) slg_quotable(span), (span).text /* for "%.*s" */

size_t slg_count_byte(const char *text, size_t length, char byte);
bool slg_is_ascii(const char *text, size_t length);
/* The first NUL or byte that is not UTF-8, or NULL. */
const char *slg_find_bad_text(const char *text, size_t length);

/* Without the spaces, no-break ones too, or the pair of single quotes around it. */
slg_span slg_trim(slg_span span);

/* `text` with its accents composed (NFC) and perhaps its case and width folded. It replaces what
 * `out` held.
 */
const char *slg_normalize(const char *text, bool fold_case, slg_buffer *out);
/* Whether this is a word whose case says nothing: yes, Yes or YES, but not a, AA or AaBb. */
bool slg_is_plain_word(const char *text);

/* The number of letters to change, add, remove or swap, or SIZE_MAX if a typing slip cannot explain
 * it. */
size_t slg_typing_distance(const char *typed, const char *meant);

#endif
