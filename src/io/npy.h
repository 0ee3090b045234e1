/* NumPy's .npy format, versions 1 to 3. */
#ifndef SLG_IO_NPY_H
#define SLG_IO_NPY_H

#include "io/source.h"

typedef struct slg_npy { /* starts as {0} */
    size_t rows, cols;   /* a vector is one column */
    char kind;           /* NumPy's: f, i, u, b, or U and S for text */
    size_t item_size;
    bool swapped, by_column;
    const char *items;
    void *mapping;
    size_t mapped_size;
} slg_npy;

/* Maps the file or, if it is compressed or a pipe, reads it all into the source. */
slg_status slg_npy_open(slg_npy *npy, slg_source *source, slg_error *err);
void slg_npy_close(slg_npy *npy);
/* Lets the system have back the pages that were read. */
void slg_npy_release(const slg_npy *npy);

static inline bool slg_npy_is_text(const slg_npy *npy)
{
    return npy->kind == 'U' || npy->kind == 'S';
}

double slg_npy_number(const slg_npy *npy, size_t row, size_t col);
/* The element as UTF-8, in place of what `text` held. */
void slg_npy_text(const slg_npy *npy, size_t row, size_t col, slg_buffer *text);

/* `count` rows from `first` on, or only those that `wanted` marks by row. It is a view of the file
 * if the engine can read that, and else a copy in `storage`. */
slg_status slg_npy_matrix(const slg_npy *npy, size_t first, size_t count, const char *wanted,
                          slg_buffer *storage, slg_array *matrix, slg_error *err);

#endif
