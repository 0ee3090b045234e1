/* Whether helper threads pay. OpenMP ends a loop by spinning until its whole team has come, so a
 * helper that has lost its core to other work holds up even the shortest loop for milliseconds.
 * Each calling thread therefore keeps an account of the time that helpers save and cost it, and
 * works alone for a while when that is overdrawn. This decides who runs a task, never its result.
 */
#ifndef SLG_CORE_LEDGER_H
#define SLG_CORE_LEDGER_H

#include <stdbool.h>

/* Enters a loop that ended at `now`, and took `gain` seconds less than it would have alone. */
void slg_ledger_record(double gain, double now);

/* Whether this thread should do without helpers at present. */
bool slg_ledger_says_rest(void);

/* A helper's stopwatch, which leaves out any long spell without a core. */
double slg_work_begins(void);
double slg_work_since(double began);

#endif
