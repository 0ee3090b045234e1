#include "model/batch.h"

#include "core/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

/* Below this, two threads do a pass hardly sooner than one. */
static const double FLOPS_WORTH_SHARING = 5e6;

typedef struct batch {
    const slg_options *options;
    slg_turn_fn body;
    void *context;
    pthread_t caller;
    atomic_bool stop;

    pthread_mutex_t lock;
    atomic_size_t failed; /* the lowest index that has, or the count */
    slg_status status;
    slg_error *err;
} batch;

/* The user's callback runs on the user's thread, and its verdict stops the fits on all. */
static int relay_progress(void *context, const slg_progress *progress)
{
    batch *b = context;
    const slg_settings *settings = &b->options->solver;
    if (!b->stop && pthread_equal(pthread_self(), b->caller))
        b->stop = settings->progress(settings->progress_context, progress) != 0;
    return b->stop;
}

static void take_turn(batch *b, size_t index, int worker, int threads)
{
    if (index > b->failed) return;
    slg_turn turn = {index, worker, threads, *b->options};
    turn.options.threads = threads;
    if (turn.options.solver.progress) slg_options_set_progress(&turn.options, relay_progress, b);
    slg_error err = {""};
    const slg_status status = b->body(b->context, &turn, &err);
    if (status == SLG_OK) return;
    (void)pthread_mutex_lock(&b->lock);
    if (index < b->failed) {
        b->failed = index;
        b->status = slg_fail(b->err, status, "%s", err.message);
    }
    (void)pthread_mutex_unlock(&b->lock);
}

static void take_turn_alone(void *context, size_t index, int worker)
{
    take_turn(context, index, worker, 1);
}

slg_status slg_run_batch(const slg_options *options, int threads, size_t count, double flops,
                         slg_turn_fn body, void *context, slg_error *err)
{
    batch b = {.options = options,
               .body = body,
               .context = context,
               .caller = pthread_self(),
               .lock = PTHREAD_MUTEX_INITIALIZER,
               .failed = count,
               .err = err};
    /* A thread to each fit needs no meetings. Large fits that would leave threads idle in the last
     * round get all of them instead, as do those of ranks, which must sum in step. */
    const bool shareable = flops > FLOPS_WORTH_SHARING && options->solver.method < SLG_SAG;
    const size_t side_by_side = slg_distributed(&options->ranks) || count == 1 ? 0
                                : shareable ? count - count % (size_t)threads
                                            : count;
    slg_parallel(threads, side_by_side, take_turn_alone, &b);
    for (size_t index = side_by_side; index < count; index++) take_turn(&b, index, 0, threads);
    (void)pthread_mutex_destroy(&b.lock);
    return b.status;
}
