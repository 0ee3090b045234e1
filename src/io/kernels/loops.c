/* The loops that need no special instructions. */
#include "io/kernels/kernels.h"

#include "core/numbers.h"

#include <math.h>
#include <string.h>

typedef uint8_t bytes __attribute__((vector_size(SLG_VEC_BYTES)));

enum { LANES = sizeof(bytes), MOST_VECTORS = 255 }; /* whose counts fit in a byte a lane */

static void count_vectors(const char *text, size_t vectors, slg_census *all)
{
    bytes newlines = {0}, colons = {0}, quotes = {0}, others = {0}, x;
    for (size_t v = 0; v < vectors; v++) {
        memcpy(&x, text + v * LANES, LANES);
        newlines -= (bytes)(x == '\n');
        colons -= (bytes)(x == ':');
        quotes |= (bytes)(x == '"');
        others |= x | (x - 1);
    }
    uint8_t lanes[4][LANES];
    memcpy(lanes, (bytes[]){newlines, colons, quotes, others}, sizeof lanes);
    unsigned sums[4] = {0};
    for (size_t k = 0; k < LANES; k++) {
        sums[0] += lanes[0][k], sums[1] += lanes[1][k];
        sums[2] += lanes[2][k], sums[3] += lanes[3][k] >> 7;
    }
    all->newlines += sums[0];
    all->colons += sums[1];
    all->quoted |= sums[2] > 0;
    all->ascii &= sums[3] == 0;
}

static slg_census census(const char *text, size_t length)
{
    slg_census all = {.ascii = true};
    for (size_t v = 0; v < length / LANES; v += MOST_VECTORS)
        count_vectors(text + v * LANES, slg_min(length / LANES - v, MOST_VECTORS), &all);
    char rest[LANES];
    memset(rest, ' ', LANES);
    memcpy(rest, text + length / LANES * LANES, length % LANES);
    count_vectors(rest, 1, &all);
    return all;
}

static void add_rows(const double *restrict cells, size_t rows, size_t width, double *restrict sums,
                     double *restrict counts)
{
    for (size_t i = 0; i < rows; i++, cells += width)
        for (size_t j = 0; j < width; j++) {
            const bool number = !isnan(cells[j]);
            sums[j] += SLG_SUM_SCALE * (number ? cells[j] : 0);
            counts[j] += number ? 1 : 0;
        }
}

const slg_text_kernels SLG_OWN(slg_text) = {
    .census = census,
    .add_rows = add_rows,
#ifdef __AVX2__
    .read_window = SLG_OWN(slg_read_window),
#endif
};
