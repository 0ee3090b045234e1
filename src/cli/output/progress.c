/* A thread of its own draws the line, so that its clock runs through steps that report nothing. */
#include "output/progress.h"

#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { TICKS_PER_SECOND = 10, QUIET_TICKS = 5 }; /* quick work shows no line at all */

static const char erase_line[] = "\r\033[K";
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the stage and the detail */
static const char *current_stage;
static char detail[120];
static atomic_bool drawn;

static int terminal_width(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

static void draw(double seconds)
{
    char line[200];
    (void)snprintf(line, sizeof line, "%5.1f s  %s%s%s", seconds, current_stage,
                   *detail ? ": " : "", detail);
    drawn = true;
    (void)fprintf(stderr, "%s%.*s", erase_line, terminal_width() - 1, line);
}

static double now(void)
{
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void *tick(void *unused)
{
    sigset_t all; /* signals belong to the thread that may be waiting for input */
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_BLOCK, &all, NULL);
    const double start = now();
    for (int64_t ticks = 1;; ticks++) {
        (void)nanosleep(&(struct timespec){.tv_nsec = 1000000000 / TICKS_PER_SECOND}, NULL);
        (void)pthread_mutex_lock(&lock);
        if (current_stage && ticks >= QUIET_TICKS) draw(now() - start);
        (void)pthread_mutex_unlock(&lock);
    }
    return unused;
}

bool cli_progress_begin(const char *stage)
{
    static bool ticking;
    if (!cli_is_leader() || !isatty(STDERR_FILENO)) return false;
    (void)pthread_mutex_lock(&lock);
    current_stage = stage;
    *detail = '\0';
    (void)pthread_mutex_unlock(&lock);

    pthread_t thread;
    if (!ticking && pthread_create(&thread, NULL, tick, NULL) == 0) {
        (void)pthread_detach(thread);
        ticking = true;
    }
    return ticking;
}

void cli_progress_detail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)pthread_mutex_lock(&lock);
    (void)vsnprintf(detail, sizeof detail, format, arguments);
    (void)pthread_mutex_unlock(&lock);
    va_end(arguments);
}

void cli_progress_erase(void)
{
    if (atomic_exchange(&drawn, false) &&
        write(STDERR_FILENO, erase_line, sizeof erase_line - 1) < 0)
        return; /* the terminal has gone */
}

void cli_progress_end(void)
{
    (void)pthread_mutex_lock(&lock);
    current_stage = NULL;
    cli_progress_erase();
    (void)pthread_mutex_unlock(&lock);
}
