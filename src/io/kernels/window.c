/* Plain decimal numbers, a cell to each 64-bit lane. A cell is right-aligned in up to three words,
 * counted from its end. Its whole part moves up over the decimal mark, each word's eight digits
 * become an integer, and one division by a power of ten gives the value. */
#include "io/kernels/kernels.h"

#include "core/numbers.h"

#include <immintrin.h>
#include <string.h>

typedef int8_t bytes __attribute__((vector_size(SLG_VEC_BYTES)));
typedef long long words __attribute__((vector_size(SLG_VEC_BYTES)));
typedef unsigned long long bits __attribute__((vector_size(SLG_VEC_BYTES)));
typedef double reals __attribute__((vector_size(SLG_VEC_BYTES)));

enum {
    LANES = SLG_VEC_BYTES / 8,
    BATCH = 64, /* cells, as in a word of stops */
    EXPONENT = sizeof "e+00" - 1,
    EXACT_DIGITS = 15,
    LONGEST = 23, /* digits and mark; also the first power of ten that a double cannot hold */
};

#define INLINE static inline __attribute__((always_inline))

static const double POWERS[LONGEST] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* ---- What differs between the instruction sets ---- */

INLINE __m128i load16(const void *at) { return _mm_loadu_si128(at); }

INLINE bytes load_bytes(const char *at)
{
    bytes x;
    memcpy(&x, at, sizeof x);
    return x;
}

/* The 16 bytes at two of the places, and at the two that follow those. */
INLINE __m256i load_alternate(const char *text, const int16_t *at)
{
    return _mm256_set_m128i(load16(text + at[2]), load16(text + at[0]));
}

#if SLG_VEC_BYTES == 64
#define MM(name) _mm512_##name

INLINE uint64_t lanes_set(words mask) { return _mm512_movepi64_mask(mask); }
INLINE reals power_of_ten(words k) { return _mm512_i64gather_pd(k, POWERS, 8); }
INLINE words load_pairs(const char *text, const int16_t *at)
{
    const words low = _mm512_castsi256_si512(load_alternate(text, at));
    return _mm512_inserti32x4(_mm512_inserti32x4(low, load16(text + at[4]), 2),
                              load16(text + at[6]), 3);
}

/* A bit for each of the 64 bytes of a block. */
INLINE uint64_t find(const char *block, char wanted)
{
    return _mm512_cmpeq_epi8_mask((words)load_bytes(block), _mm512_set1_epi8(wanted));
}

INLINE void list_places(uint64_t found, int16_t first, int16_t *out)
{
    const words ramp = (words){0, 1, 2, 3, 4, 5, 6, 7} * 0x0808080808080808 + 0x0706050403020100;
    words places = _mm512_maskz_compress_epi8(found, ramp);
    for (int left = __builtin_popcountll(found);; out += 16) {
        const __m256i wide = _mm256_cvtepu8_epi16(_mm512_castsi512_si128(places));
        _mm256_storeu_si256((void *)out, _mm256_add_epi16(wide, _mm256_set1_epi16(first)));
        if ((left -= 16) <= 0) return;
        places = _mm512_alignr_epi64(places, places, 2);
    }
}

#else
#define MM(name) _mm256_##name

INLINE uint64_t lanes_set(words mask) { return _mm256_movemask_pd((reals)mask); }
INLINE reals power_of_ten(words k) { return _mm256_i64gather_pd(POWERS, k, 8); }
INLINE words load_pairs(const char *text, const int16_t *at) { return load_alternate(text, at); }

INLINE uint64_t find(const char *block, char wanted)
{
    const uint32_t low = _mm256_movemask_epi8((words)(load_bytes(block) == (int8_t)wanted));
    const uint32_t high = _mm256_movemask_epi8((words)(load_bytes(block + 32) == (int8_t)wanted));
    return (uint64_t)high << 32 | low;
}

INLINE void list_places(uint64_t found, int16_t first, int16_t *out)
{
    do /* eight at a time, wanted or not: an exact loop would mispredict its end */
        for (int k = 0; k < 8; k++, found &= found - 1) {
            *out++ = (int16_t)(first + _tzcnt_u64(found));
            __asm__("" : "+r"(out)); /* gathering these into a vector is slower */
        }
    while (found);
}

#endif

/* ---- Cells into numbers ---- */

typedef struct cells {
    words word[4]; /* word[0] holds the last eight characters */
    words length;
    words power;    /* of ten, by which to divide the digits */
    words declined; /* like the next, all ones or 0 */
    words negative;
    reals high, low, scale, inverse; /* the magnitude is (1e8 high + low) / scale */
} cells;

INLINE words sum_bytes(bytes x) { return MM(sad_epu8)((words)x, (words){0}); }

INLINE bytes in_every_byte(words x)
{
    words first_bytes;
    for (int lane = 0; lane < LANES; lane++) first_bytes[lane] = lane % 2 * 0x0808080808080808;
    return (bytes)MM(shuffle_epi8)(x, first_bytes);
}

/* Of each byte of a word from the end of its cell, the last being 1. */
INLINE bytes distance(int word)
{
    return (bytes)((words){0} + 0x0102030405060708) + (int8_t)(8 * word);
}

INLINE void load_cells(cells *c, const char *text, const int16_t *ends, int size)
{
    c->length = MM(cvtepi16_epi64)(load16(ends + 1)) - MM(cvtepi16_epi64)(load16(ends)) - 1;
    c->power = c->declined = c->word[size] = (words){0};
    for (int k = 0; k < size; k += 2) {
        const char *pair = text - 16 - 8 * (ptrdiff_t)k;
        const words even = load_pairs(pair, ends + 1), odd = load_pairs(pair, ends + 2);
        c->word[k] = MM(unpackhi_epi64)(even, odd);
        c->word[k + 1] = MM(unpacklo_epi64)(even, odd);
    }
}

INLINE words byte_of(words x, int place) { return (words)((bits)x >> 8 * place) & 0xFF; }

INLINE void take_exponent(cells *c, int size)
{
    const words last = c->word[0];
    const words has = ((byte_of(last, 4) | 0x20) == 'e') & (c->length > EXPONENT);
    if (!lanes_set(has)) return;
    const words minus = byte_of(last, 5) == '-', plus = byte_of(last, 5) == '+';
    const words tens = byte_of(last, 6) ^ '0', ones = byte_of(last, 7) ^ '0';
    c->declined = has & (~(minus | plus) | (tens > 9) | (ones > 9));
    c->power = has & (((10 * tens + ones) ^ plus) - plus);
    c->length -= has & EXPONENT;
    const words shift = has & 8 * EXPONENT;
    for (int k = 0; k < size; k++)
        c->word[k] = MM(sllv_epi64)(c->word[k], shift) | MM(srlv_epi64)(c->word[k + 1], 64 - shift);
}

/* Leaves each digit's value in its byte, and 0 before the first. */
INLINE void take_sign(cells *c, int size)
{
    bytes first = {0}, length = in_every_byte(c->length);
    for (int k = 0; k < size; k++) first |= (bytes)c->word[k] & (distance(k) == length);
    c->negative = sum_bytes(first) == '-';
    c->length += c->negative;
    c->declined |= c->length > LONGEST;
    length = in_every_byte(c->length);
    for (int k = 0; k < size; k++)
        c->word[k] = (words)(((bytes)c->word[k] ^ '0') & (distance(k) <= length));
    c->word[size] = (words){0};
}

/* A second mark stays where it is, and is then no digit. */
INLINE void take_mark(cells *c, int size, char decimal)
{
    words found = {0};
    bytes moved_bytes = {0}, largest = {0};
    for (int k = 0; k < size; k++) {
        const words word = c->word[k],
                    moved = (words)((bits)word << 8 | (bits)c->word[k + 1] >> 56);
        const words marks = (words)(((bytes)word == (int8_t)(decimal ^ '0')) & INT8_MIN);
        const words here = marks != 0, moves = found | (here & (marks ^ (words)((bits)marks - 1)));
        c->word[k] = (moved & moves) | (word & ~moves);
        found |= here;
        moved_bytes -= (bytes)moves;
        largest = (bytes)MM(max_epu8)((words)largest, c->word[k]);
    }
    c->power += found & (8 * size - sum_bytes(moved_bytes));
    c->declined |= (MM(subs_epu8)((words)largest, MM(set1_epi8)(9)) != 0) |
                   (c->length + found < 1) | ((bits)c->power >= LONGEST);
}

INLINE reals eight_digits(words ones)
{
    const words twos = MM(maddubs_epi16)(ones, MM(set1_epi16)(1 << 8 | 10));
    const words fours = MM(madd_epi16)(twos, MM(set1_epi32)(1 << 16 | 100));
    const words eight = MM(mul_epu32)(fours, (words){0} + 10000) + (words)((bits)fours >> 32);
    const reals unit = (reals){0} + 0x1p52; /* its last bits count ones */
    return (reals)(eight | (words)unit) - unit;
}

INLINE void join_digits(cells *c, int size)
{
    c->scale = power_of_ten(c->power & ~c->declined);
    c->low = eight_digits(c->word[0]);
    c->high = size > 1 ? eight_digits(c->word[1]) : (reals){0};
    if (size < 3) return;
    c->high = MM(fmadd_pd)(eight_digits(c->word[2]), (reals){0} + 1e8, c->high);
    c->inverse = 1 / c->scale;
}

/* Correctly rounded; it declines a quotient that is too near a tie. */
INLINE reals divide(cells *c, int size)
{
    const reals e8 = (reals){0} + 1e8, margin = (reals){0} + 0x1p-40;
    const reals rounded = MM(fmadd_pd)(c->high, e8, c->low);
    if (size < 3) return rounded / c->scale;

    /* The digits are held exactly, as `rounded` plus an error. */
    const reals error = MM(fmsub_pd)(c->high, e8, rounded) + c->low,
                quotient = rounded * c->inverse;
    const reals correction = (MM(fnmadd_pd)(quotient, c->scale, rounded) + error) * c->inverse;
    const reals value = MM(fmadd_pd)(correction, 1 - margin, quotient);
    c->declined |= (words)(value != MM(fmadd_pd)(correction, 1 + margin, quotient));
    return value;
}

/* Each step is a short loop over a batch: one long loop would hold more waiting instructions than
 * the processor can look past. */
INLINE void convert(slg_window *w, int size, char decimal)
{
    cells batch[BATCH / LANES];
    for (size_t first = 0, count = w->count; first < count; first += BATCH) {
        const size_t vectors = slg_ceil_div(slg_min(count - first, BATCH), LANES);
        for (size_t v = 0; v < vectors; v++) {
            load_cells(&batch[v], w->text, w->ends + first + v * LANES, size);
            take_exponent(&batch[v], size);
        }
        for (size_t v = 0; v < vectors; v++) take_sign(&batch[v], size);
        for (size_t v = 0; v < vectors; v++) take_mark(&batch[v], size, decimal);
        for (size_t v = 0; v < vectors; v++) join_digits(&batch[v], size);
        uint64_t declined = 0;
        for (size_t v = 0; v < vectors; v++) {
            cells *c = &batch[v];
            const words magnitude = (words)divide(c, size);
            const words value = magnitude | (c->negative & INT64_MIN) | c->declined; /* or NaN */
            memcpy(w->values + first + v * LANES, &value, sizeof value);
            declined |= lanes_set(c->declined) << v * LANES;
        }
        w->stops[first / BATCH] |= declined;
    }
}

/* ---- Text into cells ---- */

INLINE void cut(slg_window *w, size_t length, char separator)
{
    memset(w->stops, 0, (w->count / BATCH + 1) * sizeof *w->stops); /* the rest are 0 */
    const size_t ahead = length >= 2 * (size_t)SLG_WINDOW ? SLG_WINDOW : 0;
    const char *text = w->text;
    struct {
        uint64_t breaks, found, first;
    } lines[SLG_WINDOW / 64]; /* blocks in which one ends */
    size_t count = 0, ended = 0;
    for (size_t at = 0, end = slg_min(length, SLG_WINDOW); at + 64 <= end; at += 64) {
        const char *block = text + at;
        __builtin_prefetch(block + ahead, 0, 2);
        const uint64_t breaks = find(block, '\n') | find(block, '\r');
        const uint64_t found = breaks | find(block, separator);
        list_places(found, (int16_t)at, w->ends + 1 + count);
        lines[ended].breaks = breaks, lines[ended].found = found, lines[ended].first = count;
        ended += breaks != 0; /* a branch here would be mispredicted at every line */
        count += __builtin_popcountll(found);
    }
    for (size_t k = 0; k < ended; k++)
        for (uint64_t left = lines[k].breaks; left; left &= left - 1) {
            const size_t cell =
                lines[k].first + __builtin_popcountll(lines[k].found & (left - 1) & ~left);
            w->stops[cell / BATCH] |= 1ULL << cell % BATCH;
        }
    w->ends[0] = -1;
    memset(w->ends + 1 + count, 0, 2 * sizeof *w->ends * LANES); /* cells of no length */
    w->count = count;
}

void SLG_OWN(slg_read_window)(slg_window *window, size_t length, char separator, char decimal)
{
    cut(window, length, separator);
    int16_t longest = 0;
    for (size_t i = 0; i < window->count; i++) {
        const int16_t cell = (int16_t)(window->ends[i + 1] - window->ends[i] - 1);
        if (cell > longest) longest = cell;
    }
    if (longest <= 8) convert(window, 1, decimal);
    else if (longest <= EXACT_DIGITS) convert(window, 2, decimal);
    else convert(window, 3, decimal);
}
