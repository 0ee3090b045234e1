#include "solvers/face.h"

#include "kernels/triangle.h"
#include "kernels/vector.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

/* Factoring afresh costs about as much as updating for this share of the members. */
static const double WORTH_UPDATING = 0.08;

static double *row_of(const slg_face *face, size_t slot) { return face->R + slot * face->order; }

void slg_face_create(slg_face *face, const double *matrix, size_t room, slg_arena *arena)
{
    *face = (slg_face){.matrix = matrix};
    face->member = SLG_TAKE(arena, size_t, room);
    face->slot = SLG_TAKE(arena, size_t, room);
    face->R = slg_take_blank(arena, room, room * sizeof(double));
    face->work = SLG_TAKE(arena, double, room);
}

void slg_face_clear(slg_face *face, size_t order)
{
    face->order = order;
    face->slots = 0;
    for (size_t c = 0; c < order; c++) face->slot[c] = SLG_NO_SLOT;
}

/* x <- R'^-1 x */
static void solve_lower(const slg_face *face, double *x)
{
    const slg_vector_table *kernels = slg_vector_kernels(slg_best_isa(), SLG_F64);
    for (size_t s = 0; s < face->slots; s++) {
        const double *row = row_of(face, s);
        x[s] /= row[s];
        if (x[s] != 0) kernels->add(face->slots - s - 1, -x[s], row + s + 1, x + s + 1);
    }
}

void slg_face_solve(const slg_face *face, double *x)
{
    const slg_vector_table *kernels = slg_vector_kernels(slg_best_isa(), SLG_F64);
    solve_lower(face, x);
    for (size_t s = face->slots; s-- > 0;) {
        const double *row = row_of(face, s);
        x[s] = (x[s] - kernels->dot(face->slots - s - 1, row + s + 1, x + s + 1)) / row[s];
    }
}

static void seat(slg_face *face, size_t coordinate)
{
    face->member[face->slots] = coordinate;
    face->slot[coordinate] = face->slots++;
}

static bool append(slg_face *face, size_t coordinate)
{
    const double *line = face->matrix + coordinate * face->order;
    const size_t last = face->slots;
    double *column = face->work, pivot = line[coordinate];
    for (size_t s = 0; s < last; s++)
        column[s] = face->member[s] == SLG_NO_SLOT ? 0 : line[face->member[s]];
    solve_lower(face, column);
    for (size_t s = 0; s < last; s++) {
        row_of(face, s)[last] = column[s];
        pivot -= column[s] * column[s];
    }
    if (!(pivot > 0)) return false;
    row_of(face, last)[last] = sqrt(pivot);
    seat(face, coordinate);
    return true;
}

/* Rotates the leaver's row into the rows below it. */
void slg_face_remove(slg_face *face, size_t coordinate)
{
    const size_t gone = face->slot[coordinate];
    double *spare = row_of(face, gone);
    for (size_t s = gone + 1; s < face->slots; s++) {
        if (spare[s] == 0) continue;
        double *row = row_of(face, s);
        const double length = sqrt(row[s] * row[s] + spare[s] * spare[s]);
        cblas_drot((int)(face->slots - s), row + s, 1, spare + s, 1, row[s] / length,
                   spare[s] / length);
        spare[s] = 0;
    }
    for (size_t s = 0; s < gone; s++) row_of(face, s)[gone] = 0;
    spare[gone] = 1;
    face->member[gone] = face->slot[coordinate] = SLG_NO_SLOT;
}

static bool factor(slg_face *face, const bool *wanted)
{
    slg_face_clear(face, face->order);
    for (size_t c = 0; c < face->order; c++)
        if (wanted[c]) seat(face, c);
    for (size_t s = 0; s < face->slots; s++) {
        const double *line = face->matrix + face->member[s] * face->order;
        double *row = row_of(face, s);
        for (size_t t = s; t < face->slots; t++) row[t] = line[face->member[t]];
    }
    if (face->slots <= SLG_SMALL_TRIANGLE)
        return slg_triangle_kernels(slg_best_isa())->factor(face->slots, face->R, face->order);
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (lapack_int)face->slots, face->R,
                               (lapack_int)face->order) == 0;
}

bool slg_face_match(slg_face *face, const bool *wanted)
{
    size_t joining = 0, leaving = 0;
    for (size_t c = 0; c < face->order; c++) {
        joining += wanted[c] && face->slot[c] == SLG_NO_SLOT;
        leaving += !wanted[c] && face->slot[c] != SLG_NO_SLOT;
    }
    if ((double)(joining + leaving) > WORTH_UPDATING * (double)face->slots ||
        face->slots + joining > face->order)
        return factor(face, wanted);
    for (size_t c = 0; c < face->order; c++)
        if (!wanted[c] && face->slot[c] != SLG_NO_SLOT) slg_face_remove(face, c);
    for (size_t c = 0; c < face->order; c++)
        if (wanted[c] && face->slot[c] == SLG_NO_SLOT && !append(face, c)) return false;
    return true;
}

double slg_face_least_pivot(const slg_face *face)
{
    double least = 1;
    for (size_t s = 0; s < face->slots; s++) {
        const size_t c = face->member[s];
        const double root = row_of(face, s)[s];
        if (c != SLG_NO_SLOT) least = fmin(least, root * root / face->matrix[c * face->order + c]);
    }
    return least;
}
