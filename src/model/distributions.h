/* Tail probabilities that keep their relative accuracy until they underflow. */
#ifndef SLG_MODEL_DISTRIBUTIONS_H
#define SLG_MODEL_DISTRIBUTIONS_H

#include <stddef.h>

/* P(|Z| > |z|) for a standard normal Z. */
double slg_normal_tails(double z);
/* The z for which P(|Z| <= z) is `level`, in (0, 1). */
double slg_normal_half_width(double level);
/* P(X > x) for X chi-squared with df >= 1 degrees of freedom. */
double slg_chi_squared_tail(double x, size_t df);

#endif
