/* The shuffle of NumPy's RandomState, so that a seed picks the same rows as in scikit-learn. */
#ifndef SLG_MODEL_SHUFFLE_H
#define SLG_MODEL_SHUFFLE_H

#include <stddef.h>
#include <stdint.h>

enum { SLG_TWISTER_WORDS = 624 };

/* MT19937 (Matsumoto and Nishimura 1998). */
typedef struct slg_twister {
    uint32_t words[SLG_TWISTER_WORDS];
    size_t next;
} slg_twister;

void slg_twister_seed(slg_twister *twister, uint32_t seed);
void slg_shuffle(slg_twister *twister, size_t count, int64_t *items);

#endif
