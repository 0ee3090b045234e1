/* What we ask of the BLAS beyond CBLAS. Only OpenBLAS answers; another is taken to be thread-safe
 * and to follow OpenMP's thread count. */
#ifndef SLG_CORE_BLAS_H
#define SLG_CORE_BLAS_H

#include <stdbool.h>

const char *slg_blas_name(void);
const char *slg_blas_kernel(void);
const char *slg_blas_threading(void);
bool slg_blas_is_thread_safe(void);

/* Stops a BLAS with a pool of its own from using it. Returns the count to restore. */
int slg_blas_use_one_thread(void);
void slg_blas_restore_threads(int threads);

#endif
