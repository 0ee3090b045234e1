/* Brackets a public call whose result is a report. */
#ifndef SLG_MODEL_CALL_H
#define SLG_MODEL_CALL_H

#include "core/arena.h"
#include "core/parallel.h"

typedef struct slg_call {
    slg_scope scope;
    slg_arena arena;
    slg_report **out;
} slg_call;

/* Makes *out an empty report. The call must be ended even if this fails. */
static inline slg_status slg_call_begin(slg_call *call, int64_t threads, slg_report **out,
                                        slg_error *err)
{
    *call = (slg_call){.out = out};
    slg_enter(&call->scope, (int)threads);
    if (!out) return slg_fail(err, SLG_EINVAL, "out must not be NULL");
    return slg_report_create(out, err);
}

/* Returns `status`, and drops the report unless that is SLG_OK. */
static inline slg_status slg_call_end(slg_call *call, slg_status status)
{
    slg_arena_free(&call->arena);
    slg_leave(&call->scope);
    if (status != SLG_OK && call->out) {
        slg_report_free(*call->out);
        *call->out = NULL;
    }
    return status;
}

#endif
