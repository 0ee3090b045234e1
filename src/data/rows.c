#include "data/rows.h"

/* Inlined, so that the choice of type leaves the loop. */
static inline __attribute__((always_inline)) void copy_as(slg_type type, slg_array x, int64_t first,
                                                          int64_t count, double *restrict out)
{
    x.type = type;
    if (slg_is_packed(x)) {
        const slg_array flat = slg_vector(x.ptr, type, x.rows * x.cols);
        for (int64_t at = 0; at < count * x.cols; at++)
            out[at] = slg_at(flat, first * x.cols + at, 0);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < x.cols; j++) out[i * x.cols + j] = slg_at(x, first + i, j);
}

void slg_copy_rows(slg_array x, size_t first, size_t count, double *out)
{
    if (x.type == SLG_F64) copy_as(SLG_F64, x, (int64_t)first, (int64_t)count, out);
    else if (x.type == SLG_F32) copy_as(SLG_F32, x, (int64_t)first, (int64_t)count, out);
    else copy_as(x.type, x, (int64_t)first, (int64_t)count, out);
}
