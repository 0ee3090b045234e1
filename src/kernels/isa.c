/* Compiled once and without instruction-set flags, since it runs before we know what is safe. */
#include "kernels/isa.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

static slg_isa best;

const char *slg_isa_name(slg_isa isa)
{
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    return names[isa];
}

static void detect(void)
{
#if SLG_WIDEST > 0
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) best = SLG_ISA_AVX2;
#endif
#if SLG_WIDEST > 1
    if (best == SLG_ISA_AVX2 && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        best = SLG_ISA_AVX512;
#endif
    const char *limit = getenv("SOFTLOGIT_ISA");
    for (slg_isa isa = SLG_ISA_BASELINE; limit && isa < SLG_ISA_AVX512; isa++)
        if (isa < best && strcasecmp(limit, slg_isa_name(isa)) == 0) best = isa;
}

slg_isa slg_best_isa(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, detect);
    return best;
}
