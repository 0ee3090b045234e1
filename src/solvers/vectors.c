#include "solvers/vectors.h"

#include "kernels/vector.h"

typedef struct operands {
    double a, b;
    const double *x, *y;
    double *out;
    size_t q;
} operands;

static const slg_vector_table *kernels(void) { return slg_vector_kernels(slg_best_isa(), SLG_F64); }

static double dot_chunk(const void *context, slg_range r)
{
    const operands *o = context;
    return kernels()->dot(r.end - r.begin, o->x + r.begin, o->y + r.begin);
}

double slg_dot(const slg_objective *space, const double *x, const double *y)
{
    return slg_sum_chunks(space->threads, space->dim, 1, dot_chunk, &(operands){.x = x, .y = y});
}

static double blend_chunk(const void *context, slg_range r)
{
    const operands *o = context;
    kernels()->blend(r.end - r.begin, o->a, o->x + r.begin, o->b, o->y + r.begin, o->out + r.begin);
    return 0;
}

void slg_blend(const slg_objective *space, double a, const double *x, double b, const double *y,
               double *out)
{
    slg_sum_chunks(space->threads, space->dim, 1, blend_chunk, &(operands){a, b, x, y, out, 0});
}

static double balance_chunk(const void *context, slg_range terms)
{
    const operands *o = context;
    for (size_t j = terms.begin; j < terms.end; j++) slg_balance_term(o->q, o->out + j * o->q);
    return 0;
}

void slg_balance(const slg_objective *space, double *x)
{
    slg_sum_chunks(space->threads, space->terms, space->q, balance_chunk,
                   &(operands){.out = x, .q = space->q});
}

/* Hoare (1961) */
double slg_select_largest(double *values, size_t count, size_t place)
{
    const ptrdiff_t rank = (ptrdiff_t)place;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        const double pivot = values[rank];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (values[i] > pivot) i++;
            while (values[j] < pivot) j--;
            if (i > j) break;
            const double value = values[i];
            values[i++] = values[j];
            values[j--] = value;
        }
        if (j < rank) low = i;
        if (rank < i) high = j;
    }
    return values[rank];
}
