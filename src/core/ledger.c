#include "core/ledger.h"

#include "core/numbers.h"

#include <math.h>

/* In seconds. Savings absorb a stray delay, and the overdraft pays for waking a sleeping team. */
static const double MOST_SAVINGS = 10e-3, OVERDRAFT = 1e-3, LONGEST_REST = 0.5;

/* A rest is a multiple of the loss, which grows while trials fail, until they cost 1/64 of the
 * time. */
static const double FIRST_MULTIPLE = 1, GROWTH = 4, LAST_MULTIPLE = 64;

static _Thread_local struct {
    double balance, multiple, rest_ends;
} account;

void slg_ledger_record(double gain, double now)
{
    account.balance = fmin(account.balance + gain, MOST_SAVINGS);
    if (account.balance == MOST_SAVINGS) account.multiple = 0;
    if (account.balance > -OVERDRAFT) return;
    account.multiple = fmin(fmax(GROWTH * account.multiple, FIRST_MULTIPLE), LAST_MULTIPLE);
    account.rest_ends = now + fmin(-account.balance * account.multiple, LONGEST_REST);
    account.balance = 0;
}

bool slg_ledger_says_rest(void) { return slg_now() < account.rest_ends; }

/* A thread's processor time takes a system call to read, so a reading may be this old. */
static const double STALE = 0.25e-3;

static _Thread_local struct {
    double at, processor_time;
} reading;

static double processor_time(void)
{
    struct timespec used;
    (void)clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

double slg_work_begins(void)
{
    const double now = slg_now();
    if (now > reading.at + STALE) reading.at = now, reading.processor_time = processor_time();
    return now;
}

double slg_work_since(double began)
{
    const double elapsed = slg_now() - began;
    return elapsed < STALE ? elapsed : fmin(elapsed, processor_time() - reading.processor_time);
}
