/* Kernels come in families. Each is one source file, compiled for every precision and instruction
 * set, whose only export is a table of functions. This picks the table. */
#ifndef SLG_KERNELS_ISA_H
#define SLG_KERNELS_ISA_H

#include <softlogit.h>
#include <stdbool.h>

typedef enum slg_isa { SLG_ISA_BASELINE, SLG_ISA_AVX2, SLG_ISA_AVX512 } slg_isa;

/* The widest set that was built, that the processor has, and that the environment variable
 * SOFTLOGIT_ISA allows. */
slg_isa slg_best_isa(void);
const char *slg_isa_name(slg_isa isa);

/* Lanes in the widest vector. Kernels may read and write our own buffers up to a multiple of it. */
enum { SLG_PAD = 16 };

static inline size_t slg_real_size(slg_type type) { return type == SLG_F32 ? 4 : 8; }

#if SLG_WIDEST == 0
#define SLG_EACH_ISA(apply, family) apply(family, baseline)
#elif SLG_WIDEST == 1
#define SLG_EACH_ISA(apply, family) apply(family, baseline), apply(family, avx2)
#else
#define SLG_EACH_ISA(apply, family)                                                                \
    apply(family, baseline), apply(family, avx2), apply(family, avx512)
#endif
#define SLG_TABLE_NAMES(family, isa) slg_##family##_f64_##isa, slg_##family##_f32_##isa
#define SLG_TABLE_ADDRESSES(family, isa) &slg_##family##_f64_##isa, &slg_##family##_f32_##isa

/* Declares the variants of a family, and `const table *slg_<family>_kernels(isa, precision)`. */
#define SLG_KERNEL_FAMILY(table, family)                                                           \
    extern const table SLG_EACH_ISA(SLG_TABLE_NAMES, family);                                      \
    static inline const table *slg_##family##_kernels(slg_isa isa, slg_type precision)             \
    {                                                                                              \
        static const table *const variants[] = {SLG_EACH_ISA(SLG_TABLE_ADDRESSES, family)};        \
        return variants[2 * isa + (precision == SLG_F32)];                                         \
    }

/* The same for a family that is compiled in double alone: `slg_<family>_kernels(isa)`. */
#define SLG_DOUBLE_NAME(family, isa) slg_##family##_f64_##isa
#define SLG_DOUBLE_ADDRESS(family, isa) &slg_##family##_f64_##isa
#define SLG_DOUBLE_FAMILY(table, family)                                                           \
    extern const table SLG_EACH_ISA(SLG_DOUBLE_NAME, family);                                      \
    static inline const table *slg_##family##_kernels(slg_isa isa)                                 \
    {                                                                                              \
        static const table *const variants[] = {SLG_EACH_ISA(SLG_DOUBLE_ADDRESS, family)};         \
        return variants[isa];                                                                      \
    }

#endif
