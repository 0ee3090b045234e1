#include "model/multiclass.h"

slg_status slg_fit_multiclass(const slg_data *data, const slg_options *options, int threads,
                              slg_model **out, slg_error *err)
{
    (void)data, (void)options, (void)threads, (void)out;
    return slg_fail(err, SLG_EOPTION, "ovr and ovo are not built yet");
}
