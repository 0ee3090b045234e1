#include "core/parallel.h"

#include "core/blas.h"
#include "core/ledger.h"
#include "core/numbers.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { CHUNK_ELEMENTS = 1 << 14 };

/* The cores, and BLAS's thread count and buffers, belong to the process, so concurrent calls share
 * this record. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t released;
    int scopes;            /* that are open and outermost */
    int host_blas_threads; /* to restore when the last closes */
    atomic_int busy;       /* the callers of those scopes, and the helpers in running loops */
    int cores;
    bool forked;
} process = {.lock = PTHREAD_MUTEX_INITIALIZER, .released = PTHREAD_COND_INITIALIZER};

static _Thread_local const slg_scope *open_scope; /* the outermost that this thread works for */
static _Thread_local const fenv_t *held;          /* the host's environment, while ours is set */
static _Thread_local bool in_loop;

/* libgomp's pool does not survive a fork: a child that started a team would wait for it forever.
 * Nor do the other threads, whose scopes will never close. */
static void after_fork_in_child(void)
{
    if (process.scopes > 0 && !open_scope) slg_blas_restore_threads(process.host_blas_threads);
    (void)pthread_mutex_init(&process.lock, NULL);
    (void)pthread_cond_init(&process.released, NULL);
    process.busy = process.scopes = open_scope != NULL;
    process.forked = true;
}

__attribute__((constructor)) static void on_load(void)
{
    process.cores = (int)slg_min(omp_get_num_procs(), SLG_MAX_THREADS);
    (void)pthread_atfork(NULL, NULL, after_fork_in_child);
}

void slg_hold_environment(fenv_t *host)
{
    if (held) return;
    held = host;
    (void)fegetenv(host);
    (void)fesetenv(FE_DFL_ENV);
}

void slg_restore_environment(const fenv_t *host)
{
    if (held != host) return;
    held = NULL;
    (void)fesetenv(host);
}

static bool must_work_alone(void) { return process.forked || in_loop || omp_in_parallel(); }

int slg_thread_budget(int requested)
{
    if (must_work_alone()) return 1;
    const int threads = requested > 0 ? requested : omp_get_max_threads();
    return threads < SLG_MAX_THREADS ? threads : SLG_MAX_THREADS;
}

/* libgomp ends the threads that a smaller team leaves out, and would start them anew for the next
 * pass. So within its call's budget, a team never shrinks. */
static int team_for(int threads)
{
    static _Thread_local size_t widest;
    widest = slg_min(slg_max(widest, threads), SLG_MAX_THREADS);
    return (int)slg_min(widest, slg_max(threads, open_scope ? open_scope->threads : 0));
}

/* Concurrent calls share the cores: a loop gets helpers only for those that are idle. Its tasks are
 * the same whoever runs them, and so are its results. */
static int hire_helpers(int threads)
{
    if (must_work_alone() || slg_ledger_says_rest()) return 0;
    const int places = (int)slg_max(threads, process.cores) - (open_scope == NULL);
    int busy = process.busy, helpers = 0;
    do {
        helpers = busy < places ? (int)slg_min(threads - 1, places - busy) : 0;
    } while (!atomic_compare_exchange_weak(&process.busy, &busy, busy + helpers));
    return helpers;
}

/* The kernel may put a helper on its caller's core, where each would spin while the other waits to
 * run. It does so whenever the other cores look busy, if only with the idling threads of a BLAS. */
static void leave_core(int core)
{
    cpu_set_t allowed, others;
    if (core < 0 || sched_getcpu() != core || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    others = allowed;
    CPU_CLR(core, &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0)
        (void)sched_setaffinity(0, sizeof allowed, &allowed);
}

typedef struct loop {
    slg_task body;
    void *context;
    slg_range tasks;
    int threads;
    atomic_size_t claimed; /* tasks, beyond each worker's first */
} loop;

/* A worker starts on the same task each time, whose data its cache may have. Returns seconds. */
static double take_part(loop *l, int callers_core)
{
    const int worker = omp_get_thread_num(),
              workers = (int)slg_min(l->threads, omp_get_num_threads());
    if (worker >= workers) return 0;
    if (worker > 0) leave_core(callers_core);
    const double began = worker > 0 ? slg_work_begins() : slg_now();
    for (size_t task = l->tasks.begin + worker; task < l->tasks.end;
         task = l->tasks.begin + workers +
                atomic_fetch_add_explicit(&l->claimed, 1, memory_order_relaxed))
        l->body(l->context, task, worker);
    return worker > 0 ? slg_work_since(began) : slg_now() - began;
}

static void run_team(int team, loop *l)
{
    const slg_scope *scope = open_scope;
    const int callers_core = team <= process.cores ? sched_getcpu() : -1;
    const double started = slg_now();
    double worked[SLG_MAX_THREADS] = {0};
    /* A new pool thread inherits its creator's traps, and the host may use it after us. */
    if (held) (void)fesetenv(held);
#pragma omp parallel num_threads(team)
    {
        /* Pool threads are the host's too, with its traps and rounding. */
        fenv_t host_environment;
        if (held) (void)fesetenv(FE_DFL_ENV);
        slg_hold_environment(&host_environment);
        const slg_scope *own_scope = open_scope;
        open_scope = scope;
        in_loop = true;
        worked[omp_get_thread_num()] = take_part(l, callers_core);
        in_loop = false;
        open_scope = own_scope;
        slg_restore_environment(&host_environment);
    }
    if (held) (void)fesetenv(FE_DFL_ENV); /* LLVM's OpenMP has put back what it found */
    double alone = 0;
    for (int worker = 0; worker < team; worker++) alone += worked[worker];
    const double ended = slg_now();
    slg_ledger_record(alone - (ended - started), ended);
}

void slg_parallel(int threads, size_t count, slg_task body, void *context)
{
    if (threads <= 1 || count <= 1) {
        for (size_t task = 0; task < count; task++) body(context, task, 0);
        return;
    }
    const bool was_in_loop = in_loop;
    for (size_t task = 0; task < count; task++) { /* cores may come free during a long loop */
        const int helpers = task + 1 < count ? hire_helpers(team_for(threads)) : 0;
        if (helpers > 0) {
            run_team(1 + helpers, &(loop){body, context, {task, count}, threads, 0});
            process.busy -= helpers;
            return;
        }
        in_loop = true;
        body(context, task, 0);
        in_loop = was_in_loop;
    }
}

size_t slg_chunk_count(size_t elements)
{
    size_t chunks = 1;
    while (chunks < SLG_MAX_CHUNKS && chunks * CHUNK_ELEMENTS < elements) chunks *= 2;
    return chunks;
}

typedef struct chunked_sum {
    slg_chunk_term term;
    const void *context;
    size_t count, chunks, parts;
    double sums[SLG_MAX_CHUNKS];
} chunked_sum;

static void sum_part(void *context, size_t part, int worker)
{
    (void)worker;
    chunked_sum *s = context;
    const slg_range chunks = slg_part(s->chunks, 1, part, s->parts);
    for (size_t c = chunks.begin; c < chunks.end; c++)
        s->sums[c] = s->term(s->context, slg_part(s->count, 8, c, s->chunks));
}

double slg_sum_chunks(int threads, size_t count, size_t width, slg_chunk_term term,
                      const void *context)
{
    const size_t chunks = slg_chunk_count(count * width);
    if (chunks == 1) return term(context, (slg_range){0, count});
    chunked_sum s = {term, context, count, chunks, slg_min(threads, chunks), {0}};
    slg_parallel(threads, s.parts, sum_part, &s);
    double sum = 0;
    for (size_t c = 0; c < chunks; c++) sum += s.sums[c];
    return sum;
}

void slg_enter(slg_scope *scope, int requested_threads)
{
    /* A serial OpenBLAS has no locks, and gives wrong products to concurrent callers. */
    const int capacity = slg_blas_is_thread_safe() ? SLG_MAX_THREADS : 1;
    scope->threads = capacity > 1 ? slg_thread_budget(requested_threads) : 1;
    scope->outermost = !open_scope;
    if (!scope->outermost) return;

    open_scope = scope;
    slg_hold_environment(&scope->host_environment);
    scope->host_threads = omp_get_max_threads();
    omp_set_num_threads(1); /* an OpenMP BLAS follows this; our own regions name their count */

    (void)pthread_mutex_lock(&process.lock);
    while (process.scopes >= capacity) (void)pthread_cond_wait(&process.released, &process.lock);
    if (process.scopes++ == 0) process.host_blas_threads = slg_blas_use_one_thread();
    (void)pthread_mutex_unlock(&process.lock);
    process.busy++;
}

void slg_leave(const slg_scope *scope)
{
    if (!scope->outermost) return;
    process.busy--;
    (void)pthread_mutex_lock(&process.lock);
    if (--process.scopes == 0) slg_blas_restore_threads(process.host_blas_threads);
    (void)pthread_cond_signal(&process.released);
    (void)pthread_mutex_unlock(&process.lock);

    omp_set_num_threads(scope->host_threads);
    slg_restore_environment(&scope->host_environment);
    open_scope = NULL;
}
