/* The loops in which a large text file spends its time. Each is written once, and compiled for
 * every instruction set. */
#ifndef SLG_IO_KERNELS_KERNELS_H
#define SLG_IO_KERNELS_KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct slg_census {
    size_t newlines, colons;
    bool quoted; /* it has a double quote */
    bool ascii;  /* NUL does not count as ASCII here */
} slg_census;

enum {
    SLG_WINDOW = 4096,    /* bytes of text */
    SLG_WINDOW_REACH = 32 /* bytes before it that must be readable too */
};

/* A stretch of delimited text, cut at every separator, carriage return and newline. Cell i lies
 * between ends[i] and ends[i + 1]. */
typedef struct slg_window {
    const char *text;
    size_t count;
    int16_t ends[SLG_WINDOW + 80];
    uint64_t stops[SLG_WINDOW / 64 + 2]; /* a bit for each cell that is NaN or ends its line */
    double values[SLG_WINDOW + 8];       /* NaN for what is not a plain decimal number */
} slg_window;

/* Numbers are summed times this, so that the sums cannot overflow. */
#define SLG_SUM_SCALE 0x1p-40

typedef struct slg_text_kernels {
    slg_census (*census)(const char *text, size_t length);
    /* For each of `width` columns, adds those cells that are not NaN, and counts them. */
    void (*add_rows)(const double *cells, size_t rows, size_t width, double *sums, double *counts);
    /* Fills the window whose text is set, from at most `length` bytes. NULL without AVX2. */
    void (*read_window)(slg_window *window, size_t length, char separator, char decimal);
} slg_text_kernels;

/* For the instruction set that the engine uses. */
const slg_text_kernels *slg_best_text_kernels(void);

/* A name that differs between the builds of a kernel. */
#define SLG_PASTE(name, isa) name##_##isa
#define SLG_NAME_FOR(name, isa) SLG_PASTE(name, isa)
#define SLG_OWN(name) SLG_NAME_FOR(name, SLG_TEXT_ISA)

extern const slg_text_kernels slg_text_baseline, slg_text_avx2, slg_text_avx512;
#ifdef __AVX2__
void SLG_OWN(slg_read_window)(slg_window *window, size_t length, char separator, char decimal);
#endif

#endif
