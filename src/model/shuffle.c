#include "model/shuffle.h"

enum { WORDS = SLG_TWISTER_WORDS, MIDDLE_WORD = 397 };

void slg_twister_seed(slg_twister *twister, uint32_t seed)
{
    for (uint32_t i = 0; i < WORDS; i++) {
        twister->words[i] = seed;
        seed = 1812433253U * (seed ^ (seed >> 30)) + i + 1;
    }
    twister->next = 0;
}

static uint32_t draw(slg_twister *twister)
{
    uint32_t *x = twister->words;
    const size_t i = twister->next;
    twister->next = (i + 1) % WORDS;
    const uint32_t joined = (x[i] & 0x80000000U) | (x[twister->next] & 0x7fffffffU);
    x[i] = x[(i + MIDDLE_WORD) % WORDS] ^ (joined >> 1) ^ ((joined & 1) * 0x9908b0dfU);

    uint32_t y = x[i] ^ (x[i] >> 11);
    y ^= (y << 7) & 0x9d2c5680U;
    y ^= (y << 15) & 0xefc60000U;
    return y ^ (y >> 18);
}

/* Uniform on 0..most, by rejection. */
static uint64_t draw_up_to(slg_twister *twister, uint64_t most)
{
    const uint64_t mask = UINT64_MAX >> __builtin_clzll(most);
    for (;;) {
        uint64_t bits = draw(twister);
        if (most > UINT32_MAX) bits = bits << 32 | draw(twister);
        if ((bits & mask) <= most) return bits & mask;
    }
}

void slg_shuffle(slg_twister *twister, size_t count, int64_t *items)
{
    for (size_t i = count; i-- > 1;) {
        const uint64_t j = draw_up_to(twister, i);
        const int64_t item = items[i];
        items[i] = items[j];
        items[j] = item;
    }
}
