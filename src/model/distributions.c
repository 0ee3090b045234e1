#include "model/distributions.h"

#include <math.h>

double slg_normal_tails(double z) { return erfc(fabs(z) * M_SQRT1_2); }

double slg_normal_half_width(double level)
{
    double low = 0, high = 9; /* the tails beyond 9 are below the spacing of doubles near 1 */
    for (int halvings = 0; halvings < 64; halvings++) {
        const double middle = (low + high) / 2;
        if (slg_normal_tails(middle) > 1 - level) low = middle;
        else high = middle;
    }
    return high;
}

/* With h = x / 2, Q(a + 1, h) = Q(a, h) + h^a e^-h / a!, upwards from Q(0, h) = 0 or from
 * Q(1/2, h) = erfc(sqrt h). Every term is positive, so nothing cancels. */
double slg_chi_squared_tail(double x, size_t df)
{
    if (x <= 0) return 1;
    const double h = x / 2;
    double tail = df % 2 ? erfc(sqrt(h)) : 0;
    for (size_t twice = df % 2; twice < df; twice += 2) {
        const double a = (double)twice / 2;
        int sign = 0;
        tail += exp(a * log(h) - h - lgamma_r(a + 1, &sign));
    }
    return tail > 1 ? 1 : tail;
}
