/* Compiled once and without instruction-set flags, since it runs before we know what is safe. */
#include "io/kernels/kernels.h"
#include "kernels/isa.h"

const slg_text_kernels *slg_best_text_kernels(void)
{
#if SLG_WIDEST > 1
    if (slg_best_isa() == SLG_ISA_AVX512 && __builtin_cpu_supports("avx512vbmi2"))
        return &slg_text_avx512;
#endif
#if SLG_WIDEST > 0
    if (slg_best_isa() >= SLG_ISA_AVX2 && __builtin_cpu_supports("bmi")) return &slg_text_avx2;
#endif
    return &slg_text_baseline;
}
