/* How the process speaks and ends. A command has no caller to recover from a failure, so every
 * failure ends it here, with a message and no half-written file. */
#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

#include <softlogit_io.h>
#include <stdarg.h>
#include <stdbool.h>

#define CLI_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define CLI_COUNT(array) (sizeof(array) / sizeof *(array))

enum { CLI_DONE, CLI_FAILED, CLI_USAGE, CLI_NOT_CONVERGED }; /* exit statuses */

/* A process that is not the leader of its ranks prints nothing but its own failures. */
void cli_process_start(bool leader);
bool cli_is_leader(void);
/* Fails if standard output could not be written. */
void cli_process_end(void);

CLI_PRINTF(1) void cli_notice(const char *format, ...);
CLI_PRINTF(2) _Noreturn void cli_fail(int status, const char *format, ...);

/* Library calls read: cli_check(slg_fit(data, options, &model, &cli_error)). */
extern slg_error cli_error;
void cli_check(slg_status status);

/* Zeroed memory and formatted text, which last until cli_process_end. */
__attribute__((returns_nonnull)) void *cli_alloc(size_t count, size_t size);
CLI_PRINTF(1) __attribute__((returns_nonnull)) char *cli_text(const char *format, ...);
__attribute__((returns_nonnull)) char *cli_vtext(const char *format, va_list arguments);

/* The one output file that may be open: `path`, or standard output for NULL. It appears on
 * cli_commit. Until then Ctrl-C waits for cli_stop_if_interrupted, which discards it. */
FILE *cli_create(const char *path);
void cli_commit(void);
void cli_discard(void);
bool cli_interrupted(void);
void cli_stop_if_interrupted(void);
void cli_save_model(const slg_model *model, const char *path);

#endif
