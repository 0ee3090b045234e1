#include "io/runs.h"

#ifdef __x86_64__

#include "core/numbers.h"

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,fma,bmi,popcnt")))

enum { WIDTH = 32, LONGEST = 23, BATCH = 64, EXPONENT = sizeof "e+00" - 1 };

bool slg_runs_available(void)
{
    slg_report *info = NULL;
    (void)slg_info(&info, NULL);
    const char *name = slg_report_text(info, "instruction_set");
    const bool available =
        name && slg_starts_with(slg_span_of(name), "avx") && __builtin_cpu_supports("bmi");
    slg_report_free(info);
    return available;
}

AVX2 static inline __m256i load(const void *at) { return _mm256_loadu_si256(at); }

AVX2 static inline uint32_t find(__m256i text, __m256i byte)
{
    return _mm256_movemask_epi8(_mm256_cmpeq_epi8(text, byte));
}

/* All ones in the last `count` bytes. */
AVX2 static inline __m256i last_bytes(size_t count)
{
    static const int64_t ramp[8] __attribute__((aligned(64))) = {0, 0, 0, 0, -1, -1, -1, -1};
    return load((const char *)ramp + count);
}

AVX2 static void index_window(slg_runs *runs, const char *at, const slg_cursor *cursor)
{
    const __m256i separator = _mm256_set1_epi8(cursor->separator), newline = _mm256_set1_epi8('\n');
    uint16_t *ends = runs->ends;
    for (ptrdiff_t block = 0; block < SLG_RUN_WINDOW && block + 64 <= cursor->end - at;
         block += 64) {
        const __m256i low = load(at + block), high = load(at + block + WIDTH);
        uint64_t found = (find(low, separator) | find(low, newline)) |
                         (uint64_t)(find(high, separator) | find(high, newline)) << WIDTH;
        uint16_t *next = ends + __builtin_popcountll(found);
        do /* eight at a time, wanted or not: an exact loop would mispredict its end */
            for (int k = 0; k < 8; k++, found &= found - 1) {
                *ends++ = block + _tzcnt_u64(found);
                __asm__("" : "+r"(ends)); /* gathering these into a vector is slower */
            }
        while (ends < next);
        ends = next;
    }
    runs->window = at;
    runs->next = 0;
    runs->count = ends - runs->ends;
}

/* Cells on their way to being numbers. Each step is a short loop over all of them: one long loop
 * would hold more waiting instructions than the processor can look past. */
typedef struct batch {
    uint8_t digits[BATCH], decimals[BATCH], has_mark[BATCH];
    uint16_t ends[BATCH];  /* of the digits, before any exponent */
    double scales[BATCH];  /* a power of ten, with the sign of the number */
    __m128i groups[BATCH]; /* the digits as four integers of eight each; the first is 0 */
    double values[BATCH];
} batch;

/* Each step returns how many of the first `count` cells it could take. */
AVX2 static size_t measure(batch *b, const char *start, const char *window, const uint16_t *ends,
                           size_t count, char decimal)
{
    static const double signs[] = {1, -1};
    static const double powers[LONGEST] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                           1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                           1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const __m256i mark = _mm256_set1_epi8(decimal);
    for (size_t i = 0; i < count; start = window + ends[i++] + 1) {
        const char *end = window + ends[i];
        const bool negative = *start == '-';
        int exponent = 0;
        if ((end[-EXPONENT] | 0x20) == 'e' && end - start > EXPONENT) {
            end -= EXPONENT;
            const int sign = (end[1] == '+') - (end[1] == '-');
            if (!sign || !slg_is_digit(end[2]) || !slg_is_digit(end[3])) return i;
            exponent = sign * (10 * (end[2] - '0') + end[3] - '0');
        }
        const size_t length = end - start - negative;
        if (length - 1 >= LONGEST) return i;
        const uint32_t marks = find(load(end - WIDTH), mark) >> (WIDTH - length);
        const size_t has_mark = marks != 0, decimals = (length - 1 - _tzcnt_u32(marks)) & -has_mark;
        if (decimals - exponent >= LONGEST) return i;
        b->ends[i] = end - window;
        b->has_mark[i] = has_mark;
        b->digits[i] = length - has_mark;
        b->decimals[i] = decimals;
        b->scales[i] = signs[negative] * powers[decimals - exponent];
    }
    return count;
}

/* A cell is right-aligned in a vector, and its whole part moved up over the decimal mark. */
AVX2 static size_t group_digits(batch *b, const char *window, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *text = window + b->ends[i] - WIDTH;
        const __m256i joined =
            _mm256_blendv_epi8(load(text - b->has_mark[i]), load(text), last_bytes(b->decimals[i]));
        const __m256i ones =
            _mm256_sub_epi8(joined, _mm256_set1_epi8('0')) & last_bytes(b->digits[i]);
        if (!b->digits[i] ||
            _mm256_movemask_epi8(_mm256_adds_epu8(ones, _mm256_set1_epi8(127 - 9))))
            return i;
        const __m256i twos = _mm256_maddubs_epi16(ones, _mm256_set1_epi16(1 << 8 | 10));
        const __m256i fours = _mm256_madd_epi16(twos, _mm256_set1_epi32(1 << 16 | 100));
        const __m128i packed =
            _mm_packus_epi32(_mm256_castsi256_si128(fours), _mm256_extracti128_si256(fours, 1));
        b->groups[i] = _mm_madd_epi16(packed, _mm_set1_epi32(1 << 16 | 10000));
    }
    return count;
}

/* n / scale for four cells at a time, correctly rounded; it declines one that is too near a tie.
 * n = 1e8 high + low has up to 23 digits, and is held exactly as `rounded` plus an error. */
AVX2 static size_t divide(batch *b, size_t count)
{
    for (size_t i = count; i % 4; i++) {
        b->groups[i] = _mm_setzero_si128();
        b->scales[i] = 1;
    }
    const __m256d e8 = _mm256_set1_pd(1e8), margin = _mm256_set1_pd(0x1p-40);
    for (size_t i = 0; i < count; i += 4) {
        const __m128i *g = b->groups + i;
        const __m128i first = _mm_unpackhi_epi32(g[0], g[1]),
                      second = _mm_unpackhi_epi32(g[2], g[3]);
        const __m128i top =
            _mm_unpackhi_epi64(_mm_unpacklo_epi32(g[0], g[1]), _mm_unpacklo_epi32(g[2], g[3]));
        const __m256d high = _mm256_fmadd_pd(_mm256_cvtepi32_pd(top), e8,
                                             _mm256_cvtepi32_pd(_mm_unpacklo_epi64(first, second)));
        const __m256d low = _mm256_cvtepi32_pd(_mm_unpackhi_epi64(first, second));
        const __m256d rounded = _mm256_fmadd_pd(high, e8, low),
                      error = _mm256_fmsub_pd(high, e8, rounded) + low;
        const __m256d scale = _mm256_loadu_pd(b->scales + i), quotient = rounded / scale;
        /* The remainder of a rounded quotient is exact, so the correction is good to 2^-52. */
        const __m256d correction = (_mm256_fnmadd_pd(quotient, scale, rounded) + error) / scale;
        const __m256d value = _mm256_fmadd_pd(correction, 1 - margin, quotient);
        _mm256_storeu_pd(b->values + i, value);
        const int unsure = _mm256_movemask_pd(
            (__m256d)(value != _mm256_fmadd_pd(correction, 1 + margin, quotient)));
        if (unsure) return i + __builtin_ctz(unsure);
    }
    return count;
}

AVX2 size_t slg_read_run(slg_runs *runs, slg_cursor *cursor, double *values, size_t count,
                         bool *last)
{
    const char *at = cursor->at;
    if (at - runs->text <= WIDTH) return 0; /* the loads reach back this far */
    while (runs->next < runs->count && runs->window + runs->ends[runs->next] < at) runs->next++;
    if (runs->next == runs->count) index_window(runs, at, cursor);
    count = slg_min(slg_min(count, BATCH), runs->count - runs->next);
    if (count == 0) return 0;

    /* A record that ends early is left to the tokenizer, which says so. */
    const char *window = runs->window;
    uint16_t *ends = runs->ends + runs->next;
    const uint16_t final = ends[count - 1];
    if (memchr(at, '\n', window + final - at)) return 0;
    ends[count - 1] -= window[final] == '\n' && window[final - 1] == '\r';
    batch b;
    const size_t done =
        divide(&b, group_digits(&b, window, measure(&b, at, window, ends, count, runs->decimal)));
    ends[count - 1] = final;
    if (done == 0) return 0;

    memcpy(values, b.values, done * sizeof *values);
    runs->next += done;
    cursor->at = window + ends[done - 1] + 1;
    *last = cursor->at[-1] == '\n';
    cursor->line += *last;
    return done;
}

#else

bool slg_runs_available(void) { return false; }

size_t slg_read_run(slg_runs *runs, slg_cursor *cursor, double *values, size_t count, bool *last)
{
    (void)runs, (void)cursor, (void)values, (void)count, (void)last;
    return 0;
}

#endif
