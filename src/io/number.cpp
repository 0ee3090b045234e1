#include "io/number.h"

#include <clocale>
#include <cmath>
#include <cstdio>
#include <fast_float/fast_float.h>

__attribute__((flatten)) const char *slg_scan_number(const char *text, const char *end,
                                                     char decimal, double *value)
{
    if (end - text > 1 && text[0] == '+' && text[1] != '-') text++;
    const fast_float::parse_options options(fast_float::chars_format::general, decimal);
    const auto result = fast_float::from_chars_advanced(text, end, *value, options);
    /* Newer releases call an underflow to zero out of range, though zero is the right value. */
    return result.ec != std::errc::invalid_argument && std::isfinite(*value) ? result.ptr : nullptr;
}

slg_spelling slg_spell_number(double value)
{
    static_assert(sizeof(slg_spelling) > sizeof "-1.2345678901234567e-308", "room for any double");
    slg_spelling spelling;
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr), host_locale = uselocale(c_locale);
    for (int digits = 15; digits <= 17; digits++) {
        const int length =
            snprintf(spelling.text, sizeof spelling.text, "%.*g", digits, value == 0 ? 0 : value);
        double read = 0;
        if (slg_read_number(spelling.text, length, '.', &read) && read == value) break;
    }
    uselocale(host_locale);
    if (c_locale) freelocale(c_locale);
    return spelling;
}
