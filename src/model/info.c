#include "core/blas.h"
#include "core/parallel.h"
#include "core/report.h"
#include "kernels/isa.h"

slg_status slg_info(slg_report **out, slg_error *err)
{
    SLG_TRY(slg_report_create(out, err));
    slg_report_put_text(*out, "version", SLG_VERSION);
    slg_report_put_text(*out, "instruction_set", slg_isa_name(slg_best_isa()));
    slg_report_put_text(*out, "blas", slg_blas_name());
    slg_report_put_text(*out, "blas_kernel", slg_blas_kernel());
    slg_report_put_text(*out, "blas_threading", slg_blas_threading());
    slg_report_put_number(*out, "threads", slg_blas_is_thread_safe() ? slg_thread_budget(0) : 1);
    const slg_status status = slg_report_check(*out, err);
    if (status != SLG_OK) {
        slg_report_free(*out);
        *out = NULL;
    }
    return status;
}
