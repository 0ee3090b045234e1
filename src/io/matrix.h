/* From the cells of a table to the engine's data. */
#ifndef SLG_IO_MATRIX_H
#define SLG_IO_MATRIX_H

#include "io/table.h"

/* learn.c: the levels and means in `rows` of the table or, if that has no `ptr`, in all. */
slg_status slg_learn_encoding(const slg_table *table, slg_array rows, slg_encoding *encoding,
                              slg_error *err);
/* Replaces the features by a copy in `arena`, with the means of `rows` and the same levels. */
slg_status slg_relearn_means(const slg_table *table, slg_array rows, slg_encoding *encoding,
                             slg_arena *arena, slg_error *err);

typedef struct slg_matrix { /* starts as {0} */
    slg_data *data;         /* every row of the table, with its fields */
    slg_array dense;        /* no `ptr` if it is sparse */
    slg_arena arena;
} slg_matrix;

/* The cells of one feature whose level the encoding does not know. */
typedef struct slg_unseen {
    _Atomic size_t count;
    char example[64];
} slg_unseen;

/* Adds to `unseen`, which has an element for each feature. Free the matrix whatever the result. */
slg_status slg_matrix_build(slg_matrix *matrix, const slg_table *table,
                            const slg_encoding *encoding, slg_unseen *unseen, slg_error *err);
void slg_matrix_free(slg_matrix *matrix);

#endif
