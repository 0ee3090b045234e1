#include "host/team.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

typedef struct team {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    slg_status (*work)(member *self);
    double *buffers[MOST_RANKS];
    size_t count;
    int waiting, left;
    long round;
    bool out_of_step;
} team;

static void add_buffers(team *t, int size)
{
    for (int rank = 1; rank < size; rank++)
        for (size_t i = 0; i < t->count; i++) t->buffers[0][i] += t->buffers[rank][i];
    for (int rank = 1; rank < size; rank++)
        for (size_t i = 0; i < t->count; i++) t->buffers[rank][i] = t->buffers[0][i];
}

static int sum(void *context, double *buffer, size_t count)
{
    const member *self = context;
    team *t = self->team;
    pthread_mutex_lock(&t->lock);
    const long round = t->round;
    if (t->left > 0 || (t->waiting > 0 && count != t->count)) t->out_of_step = true;
    t->buffers[self->rank] = buffer;
    t->count = count;
    if (!t->out_of_step && ++t->waiting == self->size) {
        add_buffers(t, self->size);
        t->waiting = 0;
        t->round++;
    }
    if (t->waiting == 0 || t->out_of_step) pthread_cond_broadcast(&t->changed);
    while (t->round == round && !t->out_of_step) pthread_cond_wait(&t->changed, &t->lock);
    const bool failed = t->round == round;
    pthread_mutex_unlock(&t->lock);
    return failed;
}

void join_team(member *self, slg_options *options)
{
    slg_options_set_ranks(options, sum, self, self->rank, self->size);
}

static void *live(void *context)
{
    member *self = context;
    team *t = self->team;
    self->status = t->work(self);
    self->error = error;
    pthread_mutex_lock(&t->lock);
    t->left++;
    if (t->waiting > 0) t->out_of_step = true;
    pthread_cond_broadcast(&t->changed);
    pthread_mutex_unlock(&t->lock);
    return NULL;
}

void run_team(member *members, int size, slg_status (*work)(member *self), void *context)
{
    team t = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .work = work};
    pthread_t threads[MOST_RANKS];
    for (int rank = 0; rank < size; rank++) {
        members[rank] = (member){.team = &t, .rank = rank, .size = size, .context = context};
        assert_int_equal(pthread_create(&threads[rank], NULL, live, &members[rank]), 0);
    }
    for (int rank = 0; rank < size; rank++) pthread_join(threads[rank], NULL);
    error = members[0].error;
    if (t.out_of_step) fail_msg("the ranks fell out of step after %ld sums", t.round);
    for (int rank = 1; rank < size; rank++) {
        assert_int_equal(members[rank].status, members[0].status);
        if (members[0].status != SLG_OK)
            assert_string_equal(members[rank].error.message, error.message);
    }
}

void free_models(member *members)
{
    for (int rank = 0; rank < members->size; rank++) slg_model_free(members[rank].model);
}
