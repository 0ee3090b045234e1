/* Threads as ranks. Their sum fails, where MPI would hang or corrupt memory, if ranks disagree on
 * its length or one has left. */
#ifndef SLG_TESTS_HOST_TEAM_H
#define SLG_TESTS_HOST_TEAM_H

#include "support/check.h"

enum { MOST_RANKS = 48 };

typedef struct member {
    struct team *team;
    int rank, size;
    void *context;
    slg_status status; /* what `work` returned */
    slg_error error;
    slg_model *model; /* for `work` to fill */
} member;

/* Runs `work` on `size` threads. The test fails if they fall out of step, or end differently. */
void run_team(member *members, int size, slg_status (*work)(member *self), void *context);
void free_models(member *members);

/* Makes fits with `options` collective. */
void join_team(member *self, slg_options *options);

#endif
