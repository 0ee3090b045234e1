/* Kernels come in families. Each is one source file, compiled for every precision and instruction
 * set, whose only export is a table of functions. This picks the table. */
#ifndef SLG_KERNELS_ISA_H
#define SLG_KERNELS_ISA_H

#include <softlogit.h>
#include <stdbool.h>

typedef enum slg_isa { SLG_ISA_BASELINE, SLG_ISA_AVX2, SLG_ISA_AVX512 } slg_isa;

/* The widest set that the processor has and the environment variable SOFTLOGIT_ISA allows. */
slg_isa slg_best_isa(void);
const char *slg_isa_name(slg_isa isa);

/* Lanes in the widest vector. Kernels may read and write our own buffers up to a multiple of it. */
enum { SLG_PAD = 16 };

static inline size_t slg_real_size(slg_type type) { return type == SLG_F32 ? 4 : 8; }

/* Declares the variants of a family, and `const table *slg_<family>_kernels(isa, precision)`. */
#ifdef __x86_64__
#define SLG_KERNEL_FAMILY(table, family)                                                           \
    extern const table slg_##family##_f64_baseline, slg_##family##_f32_baseline,                   \
        slg_##family##_f64_avx2, slg_##family##_f32_avx2, slg_##family##_f64_avx512,               \
        slg_##family##_f32_avx512;                                                                 \
    static inline const table *slg_##family##_kernels(slg_isa isa, slg_type precision)             \
    {                                                                                              \
        static const table *const variants[][2] = {                                                \
            {&slg_##family##_f64_baseline, &slg_##family##_f32_baseline},                          \
            {&slg_##family##_f64_avx2, &slg_##family##_f32_avx2},                                  \
            {&slg_##family##_f64_avx512, &slg_##family##_f32_avx512}};                             \
        return variants[isa][precision == SLG_F32];                                                \
    }
#else
#define SLG_KERNEL_FAMILY(table, family)                                                           \
    extern const table slg_##family##_f64_baseline, slg_##family##_f32_baseline;                   \
    static inline const table *slg_##family##_kernels(slg_isa isa, slg_type precision)             \
    {                                                                                              \
        (void)isa;                                                                                 \
        return precision == SLG_F32 ? &slg_##family##_f32_baseline : &slg_##family##_f64_baseline; \
    }
#endif

#endif
