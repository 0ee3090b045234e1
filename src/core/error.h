/* Failures as a status and a sentence. Header-only, so that every library can use it. */
#ifndef SLG_CORE_ERROR_H
#define SLG_CORE_ERROR_H

#include <softlogit.h>
#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 2, 3))) static inline void slg_explain(slg_error *err,
                                                                     const char *format, ...)
{
    if (!err) return;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
}

/* Writes the message and yields `status`. A macro, so that static analysis sees the value. */
#define slg_fail(err, status, ...) (slg_explain(err, __VA_ARGS__), (status))

/* Returns early on failure. For functions that hold nothing of their own. */
#define SLG_TRY(call)                                                                              \
    do {                                                                                           \
        const slg_status tried_ = (call);                                                          \
        if (tried_ != SLG_OK) return tried_;                                                       \
    } while (0)

#endif
