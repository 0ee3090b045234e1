/* Random numbers as a function of (seed, counter): no state is shared, and a row's draw does not
 * depend on which thread or rank holds the row. */
#ifndef SLG_CORE_RANDOM_H
#define SLG_CORE_RANDOM_H

#include <stdint.h>

/* Output number `counter` of SplitMix64 (Steele, Lea and Flood 2014). */
static inline uint64_t slg_hash(uint64_t seed, uint64_t counter)
{
    uint64_t z = seed + (counter + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* Uniform on [0, 1). */
static inline double slg_uniform(uint64_t seed, uint64_t counter)
{
    return (double)(int64_t)(slg_hash(seed, counter) >> 11) * 0x1p-53;
}

#endif
