/* Minimises the model of a working set whose Hessian is held as a matrix. Coordinate descent finds
 * which coordinates are loose, and Newton steps on those finish exactly, however ill-conditioned
 * the matrix is. The matrix and its factor serve for as many steps and penalties as they suit. */
#ifndef SLG_SOLVERS_GRAM_DESCENT_H
#define SLG_SOLVERS_GRAM_DESCENT_H

#include "objective/gram.h"
#include "solvers/face.h"
#include "solvers/working_set.h"

typedef struct slg_gram_descent { /* starts as {0} */
    size_t order, room;
    double *H;        /* both triangles, with the L2 penalty and the jitter on the diagonal */
    double *diagonal; /* without them */
    double jitter;    /* the share of the diagonal that is added, to outweigh rounding errors */
    slg_face face;
    double *slope; /* of the model at x */
    bool *loose;
    double *target, *downhill, *step; /* by slot of the face */
    size_t *seated;
    slg_arena arena;
} slg_gram_descent;

/* The term that is number t of the request. */
static inline size_t slg_gram_term(const slg_objective *objective, const slg_gram *request,
                                   size_t t)
{
    if (!request->features) return t;
    return t < request->feature_count ? request->features[t] : objective->design->cols;
}

double slg_gram_descent_bytes(const slg_objective *objective, const slg_gram *request);
/* Computes the Hessian at the objective's latest evaluation. */
slg_status slg_gram_descent_build(slg_gram_descent *descent, slg_objective *objective,
                                  const slg_gram *request, slg_error *err);
/* `set` holds every coefficient of the matrix. A rough answer will do if it gains over `plenty`. */
void slg_gram_descend(slg_gram_descent *descent, slg_working_set *set, double plenty);
/* Whether the jitter hid some direction's own curvature in the last descent. */
bool slg_gram_descent_is_blurred(const slg_gram_descent *descent);

#endif
