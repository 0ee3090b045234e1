#include "core/blas.h"

#include <cblas.h>

#ifdef SLG_OPENBLAS

/* Debian's three builds share a soname, so only the running library knows which it is. */
enum { SERIAL_BUILD, PTHREAD_BUILD, OPENMP_BUILD };

const char *slg_blas_name(void) { return openblas_get_config(); }
const char *slg_blas_kernel(void) { return openblas_get_corename(); }

const char *slg_blas_threading(void)
{
    static const char *const names[] = {"serial", "pthreads", "openmp"};
    return names[openblas_get_parallel()];
}

bool slg_blas_is_thread_safe(void) { return openblas_get_parallel() != SERIAL_BUILD; }

int slg_blas_use_one_thread(void)
{
    if (openblas_get_parallel() != PTHREAD_BUILD) return 1;
    const int threads = openblas_get_num_threads();
    if (threads > 1) openblas_set_num_threads(1);
    return threads;
}

void slg_blas_restore_threads(int threads)
{
    if (threads > 1) openblas_set_num_threads(threads);
}

#else

const char *slg_blas_name(void) { return "CBLAS"; }
const char *slg_blas_kernel(void) { return "unknown"; }
const char *slg_blas_threading(void) { return "unknown"; }
bool slg_blas_is_thread_safe(void) { return true; }
int slg_blas_use_one_thread(void) { return 1; }
void slg_blas_restore_threads(int threads) { (void)threads; }

#endif
