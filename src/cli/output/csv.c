#include "output/csv.h"

#include "output/process.h"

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

enum { DIGITS = DBL_DECIMAL_DIG, LEAST_EXPONENT = -99 };

static long double powers_of_ten[DIGITS - LEAST_EXPONENT + 1];
static char digit_pairs[100][2];

__attribute__((constructor)) static void fill_tables(void)
{
    for (size_t i = 0; i < CLI_COUNT(powers_of_ten); i++) powers_of_ten[i] = powl(10, i);
    for (int i = 0; i < 100; i++)
        digit_pairs[i][0] = (char)('0' + i / 10), digit_pairs[i][1] = (char)('0' + i % 10);
}

static void write_eight_digits(uint32_t whole, char *digits)
{
    for (int i = 6; i >= 0; i -= 2, whole /= 100) memcpy(digits + i, digit_pairs[whole % 100], 2);
}

/* Writes d.ddd... of x = d.ddd... 10^exponent without its point, and returns the exponent. The
 * product is within 1e-18 of exact, which may move the last digit but not the double that the
 * digits read back as. */
static int find_digits(double x, char digits[DIGITS])
{
    int exponent = (int)floor((ilogb(x) + 1) * (M_LN2 / M_LN10)); /* right, or one too large */
    long double scaled = x * powers_of_ten[DIGITS - 1 - exponent];
    if (scaled < 1e16L - 0.05L) scaled = x * powers_of_ten[DIGITS - 1 - --exponent];
    const uint64_t whole = llrintl(scaled), eight = 100000000;
    digits[0] = (char)('0' + whole / (eight * eight));
    write_eight_digits(whole / eight % eight, digits + 1);
    write_eight_digits(whole % eight, digits + 9);
    return exponent;
}

/* What "%.17g" gives for 1e-98 < x < 1e15. Numbers are most of what predict writes, and printf
 * would take most of its time. Returns the end of the text. */
static char *format_magnitude(double x, char *text)
{
    char digits[DIGITS];
    const int exponent = find_digits(x, digits);
    int count = DIGITS;
    while (count > 1 && digits[count - 1] == '0') count--;
    if (exponent < 0 && exponent >= -4)
        return mempcpy(mempcpy(text, "0.000", 1 - exponent), digits, count);

    const int before_point = exponent < 0 ? 1 : 1 + exponent;
    text = mempcpy(text, digits, before_point);
    if (count > before_point)
        text = mempcpy(mempcpy(text, ".", 1), digits + before_point, count - before_point);
    return exponent < 0 ? mempcpy(mempcpy(text, "e-", 2), digit_pairs[-exponent], 2) : text;
}

void cli_csv_number(cli_csv *csv, double value)
{
    char text[32] = "-";
    start_cell(csv);
    if (LDBL_MANT_DIG >= 64 && fabs(value) > 1e-98 && fabs(value) < 1e15)
        (void)fwrite_unlocked(text, 1, format_magnitude(fabs(value), text + (value < 0)) - text,
                              csv->file);
    else if (isnan(value)) (void)fputs("NA", csv->file);
    else (void)fprintf(csv->file, "%.17g", value + 0.0);
}
