#include "io/number.h"

#include <cfloat>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <endian.h>
#include <fast_float/fast_float.h>

namespace
{

/* The digits that start eight characters, found and converted without a branch. */
struct digit_run {
    unsigned count;
    uint64_t value; /* valid if count < 8 */
};

digit_run digits_at(const char *text)
{
    uint64_t word = 0;
    memcpy(&word, text, sizeof word);
    word = le64toh(word);
    const uint64_t each = 0x0101010101010101;
    const uint64_t others = ((word + (0x7F - '9') * each) | (word - '0' * each)) & 0x80 * each;
    const unsigned count = others ? __builtin_ctzll(others) / 8 : 8;
    uint64_t x = (word & 0x0F * each) << ((56 - 8 * count) & 63) << 8; /* zeros in front */
    x = (x * 10 + (x >> 8)) & 0x00FF00FF00FF00FF;
    x = (x * 100 + (x >> 16)) & 0x0000FFFF0000FFFF;
    return {count, (x * 10000 + (x >> 32)) & 0xFFFFFFFF};
}

__attribute__((noinline, flatten)) const char *scan_any(const char *text, const char *end, char decimal, double *value)
{
    if (end - text > 1 && text[0] == '+' && text[1] != '-') text++;
    const fast_float::parse_options options(fast_float::chars_format::general, decimal);
    const auto result = fast_float::from_chars_advanced(text, end, *value, options);
    /* Newer releases call an underflow to zero out of range, though zero is the right value. */
    return result.ec != std::errc::invalid_argument && std::isfinite(*value) ? result.ptr : nullptr;
}

} // namespace

/* Most numbers in files have under eight digits on each side of the mark. Those make an integer and
 * a power of ten that doubles hold exactly, so one division rounds correctly (Clinger 1990); and a
 * loop over their digits would mispredict its end. */
const char *slg_scan_number(const char *text, const char *end, char decimal, double *value)
{
    static const int64_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    if (end - text < 20 || FLT_EVAL_METHOD != 0) return scan_any(text, end, decimal, value);
    const bool negative = *text == '-';
    const char *at = text + negative;
    const digit_run whole = digits_at(at);
    at += whole.count;
    at += *at == decimal;
    const digit_run fraction = digits_at(at);
    at += fraction.count;
    if ((whole.count | fraction.count) >= 8 || whole.count + fraction.count == 0 || (*at | 0x20) == 'e')
        return scan_any(text, end, decimal, value);
    const int64_t scale = powers[fraction.count];
    *value = (double)((int64_t)whole.value * scale + (int64_t)fraction.value) / (double)(scale * (1 - 2 * negative));
    return at;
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
