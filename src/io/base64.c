#include "io/base64.h"

#include "core/numbers.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

enum { BLOCK = 3 * 128 }; /* doubles; a multiple of 3 needs no padding */

/* Between this machine's order and little-endian, either way. */
static void copy_little_endian(void *to, const void *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)from + 8 * i, 8);
        bits = htole64(bits);
        memcpy((char *)to + 8 * i, &bits, 8);
    }
}

static size_t padding_for(size_t count) { return count % 3; }

void slg_base64_write(const double *values, size_t count, FILE *stream)
{
    for (size_t first = 0; first < count; first += BLOCK) {
        const size_t n = slg_min(count - first, BLOCK), length = slg_base64_length(n);
        unsigned char bytes[8 * BLOCK] = {0};
        char text[8 * BLOCK / 3 * 4];
        copy_little_endian(bytes, values + first, n);
        for (size_t i = 0; i < length / 4; i++) {
            const uint32_t group = bytes[3 * i] << 16 | bytes[3 * i + 1] << 8 | bytes[3 * i + 2];
            for (size_t k = 0; k < 4; k++) text[4 * i + k] = ALPHABET[group >> (18 - 6 * k) & 63];
        }
        memset(text + length - padding_for(n), '=', padding_for(n));
        (void)fwrite(text, 1, length, stream);
    }
}

bool slg_base64_decode(const char *text, size_t count, double *values)
{
    uint32_t digit[256], seen = 0;
    memset(digit, 0xFF, sizeof digit);
    for (size_t k = 0; k < 64; k++) digit[(unsigned char)ALPHABET[k]] = k;
    for (size_t first = 0; first < count; first += BLOCK, text += slg_base64_length(BLOCK)) {
        const size_t n = slg_min(count - first, BLOCK), length = slg_base64_length(n);
        unsigned char bytes[8 * BLOCK] = {0}, letters[8 * BLOCK / 3 * 4];
        memcpy(letters, text, length);
        memset(letters + length - padding_for(n), 'A', padding_for(n));
        for (size_t i = 0; i < length / 4; i++) {
            const unsigned char *four = letters + 4 * i;
            const uint32_t group =
                digit[four[0]] << 18 | digit[four[1]] << 12 | digit[four[2]] << 6 | digit[four[3]];
            seen |= group;
            for (size_t k = 0; k < 3; k++) bytes[3 * i + k] = group >> (16 - 8 * k);
        }
        copy_little_endian(values + first, bytes, n);
    }
    return seen >> 24 == 0;
}
