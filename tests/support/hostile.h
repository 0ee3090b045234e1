/* Small problems that are as awkward as real ones get. */
#ifndef SLG_TESTS_HOSTILE_H
#define SLG_TESTS_HOSTILE_H

#include "support/synthetic.h"

bool chance(generator *g, double probability);
/* With an exponent that is uniform from low to high. */
double power_of_ten(generator *g, double low, double high);

/* Raw scales and means, copied and constant columns, rare classes, uneven weights, and often more
 * columns than rows. `scale` receives the largest scale of a column. */
toy hostile_toy(generator *g, double *scale);
/* Makes any toy as awkward, and returns the largest scale of a column. */
double spoil(generator *g, toy *t);
/* Column j keeps about one entry in 1 + j / `common`, as words do, and large ones sway the label.
 */
void make_wordy(generator *g, toy *t, double common);

#endif
