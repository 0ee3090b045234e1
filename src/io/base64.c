#include "io/base64.h"

#include <stdint.h>
#include <string.h>

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* Where byte i of the little-endian stream lies in memory. */
static size_t place(size_t i) { return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? i : i ^ 7; }

void slg_base64_encode(const double *values, size_t count, char *text)
{
    const unsigned char *bytes = (const unsigned char *)values;
    const size_t size = 8 * count;
    for (size_t i = 0; i < size; i += 3) {
        uint32_t group = 0;
        for (size_t k = 0; k < 3; k++)
            group = group << 8 | (i + k < size ? bytes[place(i + k)] : 0);
        for (size_t k = 0; k < 4; k++)
            *text++ = i + k <= size ? ALPHABET[group >> (18 - 6 * k) & 63] : '=';
    }
}

bool slg_base64_decode(const char *text, size_t count, double *values)
{
    unsigned char digit[256], *bytes = (unsigned char *)values, seen = 0;
    memset(digit, 64, sizeof digit);
    for (size_t k = 0; k < 64; k++) digit[(unsigned char)ALPHABET[k]] = k;
    const size_t size = 8 * count;
    for (size_t i = 0; i < size; i += 3, text += 4) {
        uint32_t group = 0;
        for (size_t k = 0; k < 4; k++) {
            const unsigned char d = i + k <= size ? digit[(unsigned char)text[k]] : 0;
            group = group << 6 | d;
            seen |= d;
        }
        for (size_t k = 0; k < 3 && i + k < size; k++) bytes[place(i + k)] = group >> (16 - 8 * k);
    }
    return seen < 64;
}
