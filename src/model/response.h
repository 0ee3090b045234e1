/* Labels, weights, offsets and targets, checked and laid out for the loss kernels. */
#ifndef SLG_MODEL_RESPONSE_H
#define SLG_MODEL_RESPONSE_H

#include "kernels/loss.h"
#include "model/classes.h"
#include "model/options.h"

typedef struct slg_response {
    slg_classes classes;
    double *class_weights; /* as the option says */
    double *totals;        /* the weight of each class, on all ranks, class weights included */
    double total_weight, all_rows;

    /* A class with no weight has probability 0 at the optimum, and is left out of the fit. */
    size_t q;
    size_t *class_of_score;
    slg_rows rows; /* its labels count scores, and its weights have mean 1 */
    slg_arena arena;
} slg_response;

/* With `keep_all`, classes with no weight stay in, and one class is enough. `response` must be
 * freed even if this fails. */
slg_status slg_response_create(slg_response *response, const slg_data *data,
                               const slg_options *options, int threads, bool keep_all,
                               slg_error *err);
void slg_response_free(slg_response *response);

/* The sample weights, checked and padded, or NULL if the data has none. */
slg_status slg_read_weights(const slg_data *data, slg_arena *arena, double **weights,
                            slg_error *err);

#endif
