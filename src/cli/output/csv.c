#include "output/csv.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

static void start_cell(cli_csv *csv)
{
    if (csv->in_row) (void)putc_unlocked(',', csv->file);
    csv->in_row = true;
}

void cli_csv_end_row(cli_csv *csv)
{
    (void)putc_unlocked('\n', csv->file);
    csv->in_row = false;
}

/* ---- Text ---- */

/* Whether what follows a sign is a number, with either decimal mark, or nothing. */
static bool is_magnitude(const char *text)
{
    const size_t mantissa = strspn(text, "0123456789.,");
    text += mantissa;
    if (mantissa > 0 && (*text == 'e' || *text == 'E')) {
        text += text[1] == '+' || text[1] == '-' ? 2 : 1;
        text += strspn(text, "0123456789");
    }
    return text[strspn(text, " ")] == '\0';
}

static bool is_formula(const char *text)
{
    text += strspn(text, " \t\r\n");
    return *text == '=' || *text == '@' ||
           ((*text == '+' || *text == '-') && !is_magnitude(text + 1));
}

void cli_csv_text(cli_csv *csv, const char *text)
{
    FILE *file = csv->file;
    const bool quoted = strpbrk(text, ",;\t\r\n\""); /* some spreadsheets split at ; and tab */
    start_cell(csv);
    if (quoted) (void)putc_unlocked('"', file);
    if (is_formula(text)) (void)putc_unlocked('\'', file);
    for (; *text; text++) {
        if (*text == '"') (void)putc_unlocked('"', file);
        (void)putc_unlocked(*text, file);
    }
    if (quoted) (void)putc_unlocked('"', file);
}

/* ---- Numbers ---- */

enum { DIGITS = DBL_DECIMAL_DIG, MAX_ZEROS = 99 };

/* What "%.17g" gives for 1e-99 <= p < 1. Probabilities are most of what predict writes, and printf
 * would take most of its time. The product is within 1e-18 of exact, which may move the last digit
 * but not the double that the digits read back as. Returns the length. */
static size_t format_fraction(double p, char *text)
{
    static long double scale[MAX_ZEROS + 2]; /* scale[z] = 10^(17 + z) */
    if (scale[0] == 0)
        for (int z = 0; z < MAX_ZEROS + 2; z++) scale[z] = powl(10, DIGITS + z);

    int zeros = (-ilogb(p) - 1) * 3 / 10; /* after the point; log10(2) > 3/10, so never too many */
    while (p * scale[zeros] < 1e16L - 0.05L) zeros++;
    uint64_t whole = (uint64_t)(p * scale[zeros] + 0.5L);

    char digits[DIGITS], *end = text;
    for (int i = DIGITS - 1; i >= 0; i--, whole /= 10) digits[i] = (char)('0' + whole % 10);
    int count = DIGITS;
    while (count > 1 && digits[count - 1] == '0') count--;
    if (zeros < 4) return (char *)mempcpy(mempcpy(text, "0.000", 2 + zeros), digits, count) - text;

    *end++ = digits[0];
    if (count > 1) *end++ = '.';
    end = mempcpy(end, digits + 1, count - 1);
    const char exponent[] = {'e', '-', (char)('0' + (zeros + 1) / 10),
                             (char)('0' + (zeros + 1) % 10)};
    return (char *)mempcpy(end, exponent, sizeof exponent) - text;
}

void cli_csv_number(cli_csv *csv, double value)
{
    char text[32];
    start_cell(csv);
    if (LDBL_MANT_DIG >= 64 && value > 1e-98 && value < 1)
        (void)fwrite_unlocked(text, 1, format_fraction(value, text), csv->file);
    else if (isnan(value)) (void)fputs("NA", csv->file);
    else (void)fprintf(csv->file, "%.17g", value + 0.0);
}
