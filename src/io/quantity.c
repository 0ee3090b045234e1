#include "io/quantity.h"

#include "core/numbers.h"
#include "io/number.h"

#include <regex.h>
#include <utf8proc.h>

enum { MOST_WORDS = 500, LONGEST = 48, FEW_LEVELS = 20 };

/* The patterns see a word's shape: lower case, with 9 for a digit and $ for a currency sign. */
#define MONTH "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
#define DATE                                                                                       \
    "([a-z]+,? )?(9999[-/.]99?[-/.]99?|99?[-/.]99?[-/.](99|9999)|99?[-/ .]*" MONTH                 \
    "[-/ ,]*9+|" MONTH "[- ]9+(,? 9+)?)([t ,].*)?|9999[-/]99"
#define TIME "99?:99(:99[.9]*)?( ?[ap]m)?"
#define UNIT "( ?(\\$|%|usd|eur|gbp|chf) ?)?"
#define FORTRAN "[-+]?9*\\.9+d[-+]?9+"
#define AMOUNT                                                                                     \
    FORTRAN "|[-+(]?" UNIT "[-+(]?[.,]?9+([.,]9+|[ ']999)*" UNIT "[-)]?|[-+]?9+[.,]9+ ?[^9 .,-]+"
/* "36 months" or "<0.5" names a level where there are few, and is an amount among many. */
#define COUNT "[-+]?9+ [^9 ]+|[-+]?9+(kg|g|mg|km|m|cm|mm|ml|s|ms|k)|[<>]=? ?9+([.,]9+)?"

static char shape_of(utf8proc_int32_t code)
{
    switch (utf8proc_category(code)) {
    case UTF8PROC_CATEGORY_ND: return '9';
    case UTF8PROC_CATEGORY_SC: return '$';
    case UTF8PROC_CATEGORY_ZS: return ' ';
    case UTF8PROC_CATEGORY_PD: return '-';
    default: break;
    }
    if (code >= 0xFF01 && code <= 0xFF5E) code -= 0xFF01 - '!'; /* full-width forms */
    if (code == 0x2212) return '-';
    if (code == 0x2019) return '\'';
    return code < 0x80 ? (char)utf8proc_tolower(code) : '_';
}

/* False for a word that is too long, or has no digit, to be a quantity. */
static bool find_shape(const char *word, char shape[LONGEST + 1])
{
    size_t length = 0;
    for (utf8proc_int32_t code = 0; *word;) {
        const utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)word, -1, &code);
        if (size < 0 || length == LONGEST) return false;
        shape[length++] = shape_of(code);
        word += size;
    }
    shape[length] = '\0';
    return strchr(shape, '9');
}

slg_status slg_find_quantities(const slg_dictionary *words, const size_t *uses, char decimal,
                               slg_quantities *found, slg_error *err)
{
    const char *pattern = words->count > FEW_LEVELS ? "^(" DATE "|" TIME "|" AMOUNT "|" COUNT ")$"
                                                    : "^(" DATE "|" TIME "|" AMOUNT ")$";
    *found = (slg_quantities){.first = SLG_NONE};
    regex_t regex;
    bool compiled = false; /* only on demand: it takes longer than reading a small file */
    for (size_t w = 0; w < slg_min(words->count, MOST_WORDS); w++) {
        const char *word = slg_dictionary_text(words, w);
        char shape[LONGEST + 1];
        double value = 0;
        found->examined += uses[w];
        if (slg_read_number(word, strlen(word), decimal, &value) || !find_shape(word, shape))
            continue;
        if (!compiled && regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
            return slg_out_of_memory(err);
        compiled = true;
        if (regexec(&regex, shape, 0, NULL, 0) != 0) continue;
        found->uses += uses[w];
        found->first = slg_min(found->first, w);
    }
    if (compiled) regfree(&regex);
    return SLG_OK;
}
