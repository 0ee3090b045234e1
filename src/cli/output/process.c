#include "output/process.h"

#include "output/progress.h"

#include <errno.h>
#include <signal.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct block {
    struct block *next;
    alignas(max_align_t) char bytes[];
} block;

slg_error cli_error;
static block *blocks;
static slg_outfile *outfile;
static bool is_leader;
static volatile sig_atomic_t writing, pending_signal;

/* ---- Signals ---- */

/* Dying of the signal itself tells a shell to stop its script too. */
static void die_of(int number)
{
    cli_progress_erase(); /* NOLINT(bugprone-signal-handler): only an atomic flag and write(2) */
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void on_alarm(int unused)
{
    (void)unused;
    die_of(pending_signal);
}

/* While a file is open, the work gets a second to notice and discard it. It may never do so if the
 * signal came just before a read from an idle pipe. */
static void on_signal(int number)
{
    if (!writing) die_of(number);
    if (pending_signal) return; /* timeout(1) signals twice: the process, then its group */
    pending_signal = number;
    (void)signal(SIGALRM, on_alarm);
    (void)alarm(1);
}

static void catch_signal(int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || action.sa_handler != SIG_DFL) return; /* nohup */
    action = (struct sigaction){.sa_handler = on_signal}; /* no SA_RESTART: a read must return */
    (void)sigaction(number, &action, NULL);
}

void cli_discard(void)
{
    slg_outfile_free(outfile);
    outfile = NULL;
    writing = false;
    if (pending_signal) die_of(pending_signal);
}

bool cli_interrupted(void) { return pending_signal != 0; }

void cli_stop_if_interrupted(void)
{
    if (pending_signal) cli_discard();
}

/* ---- The life of the process ---- */

void cli_process_start(bool leader)
{
    is_leader = leader;
    if (!leader && !freopen("/dev/null", "w", stdout))
        cli_fail(CLI_FAILED, "cannot open /dev/null: %s", strerror(errno));
    catch_signal(SIGINT);
    catch_signal(SIGTERM);
    catch_signal(SIGHUP);
}

bool cli_is_leader(void) { return is_leader; }

void cli_process_end(void)
{
    cli_progress_end();
    if (fflush(stdout) != 0 || ferror(stdout))
        cli_fail(CLI_FAILED, "cannot write to standard output: %s", strerror(errno));
    while (blocks) {
        block *next = blocks->next;
        free(blocks);
        blocks = next;
    }
}

static void say(const char *format, va_list arguments)
{
    cli_progress_end();
    (void)fflush(stdout); /* keeps the order where both go to one place */
    (void)fputs("softlogit: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
}

void cli_notice(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (is_leader) say(format, arguments);
    va_end(arguments);
}

void cli_fail(int status, const char *format, ...)
{
    cli_discard();
    va_list arguments;
    va_start(arguments, format);
    if (is_leader || status != CLI_USAGE) say(format, arguments);
    va_end(arguments);
    exit(status);
}

static bool is_option(const char *word, size_t length)
{
    const slg_option_info *(*const tables[])(int64_t) = {slg_option_at, slg_reader_option_at};
    for (size_t t = 0; t < CLI_COUNT(tables); t++)
        for (int64_t i = 0; tables[t](i); i++)
            if (strlen(tables[t](i)->name) == length && !memcmp(tables[t](i)->name, word, length))
                return true;
    return false;
}

/* The library spells options as C does; this spells them as the user did. Past the first word, only
 * an underscore tells an option from plain English. */
static const char *with_flags(const char *message)
{
    char *text = cli_alloc(strlen(message) + 1, 3), *end = text;
    for (const char *word = message; *word;) {
        const size_t length = strcspn(word, " ,;");
        const bool flag = (word == message || memchr(word, '_', length)) && is_option(word, length);
        if (flag) end = stpcpy(end, "--");
        for (size_t i = 0; i < length; i++, word++) *end++ = flag && *word == '_' ? '-' : *word;
        if (*word) *end++ = *word++;
    }
    return text;
}

void cli_check(slg_status status)
{
    if (status == SLG_EOPTION) cli_fail(CLI_USAGE, "%s", with_flags(cli_error.message));
    if (status != SLG_OK) cli_fail(CLI_FAILED, "%s", cli_error.message);
}

/* ---- Memory ---- */

void *cli_alloc(size_t count, size_t size)
{
    const bool fits = count <= (SIZE_MAX - sizeof(block)) / size;
    block *fresh = fits ? calloc(1, sizeof(block) + count * size) : NULL;
    if (!fresh) cli_fail(CLI_FAILED, "out of memory for %.3g bytes", (double)count * (double)size);
    fresh->next = blocks;
    blocks = fresh;
    return fresh->bytes;
}

char *cli_vtext(const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, copy) + 1;
    va_end(copy);
    char *text = cli_alloc(size, 1);
    (void)vsnprintf(text, size, format, arguments);
    return text;
}

char *cli_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = cli_vtext(format, arguments);
    va_end(arguments);
    return text;
}

/* ---- Output files ---- */

FILE *cli_create(const char *path)
{
    if (!path || strcmp(path, "-") == 0) return stdout;
    writing = true;
    cli_check(slg_outfile_open(path, &outfile, &cli_error));
    return slg_outfile_stream(outfile);
}

void cli_commit(void)
{
    cli_stop_if_interrupted();
    if (outfile) cli_check(slg_outfile_commit(outfile, &cli_error));
    cli_discard();
}

void cli_save_model(const slg_model *model, const char *path)
{
    writing = true;
    cli_check(slg_model_save(model, path, &cli_error));
    cli_discard();
}
