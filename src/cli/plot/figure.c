/* gnuplot runs without a shell. It reads the script, data included, from a pipe, and writes the
 * picture to its standard output: it never sees the name of a file. */
#include "plot/figure.h"

#include "output/progress.h"
#include "output/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_NAME = 28, MAX_LOG_TICS = 9 };

/* ---- The process ---- */

/* The three formats are scaled to look alike; a PNG has 200 dots an inch. */
static const char *terminal_for(const char *path, double width, double height)
{
    if (!path) cli_fail(CLI_USAGE, "a plot needs -o FILE, ending in .png, .svg or .pdf");
    const char *ending = strrchr(path, '.') ? strrchr(path, '.') : "";
    if (strcasecmp(ending, ".png") == 0)
        return cli_text(
            "pngcairo size %.0f,%.0f font 'sans,10' fontscale 2 linewidth 2 pointscale 2",
            200 * width, 200 * height);
    if (strcasecmp(ending, ".svg") == 0)
        return cli_text("svg size %.0f,%.0f font 'sans-serif,10' fontscale 1.3", 100 * width,
                        100 * height);
    if (strcasecmp(ending, ".pdf") == 0)
        return cli_text(
            "pdfcairo size %g,%g font 'sans,10' fontscale 0.72 linewidth 1.2 pointscale 0.8", width,
            height);
    cli_fail(CLI_USAGE, "the name %s must end in .png, .svg or .pdf", path);
}

static void start_gnuplot(cli_figure *figure)
{
    int ends[2];
    figure->picture = tmpfile();
    if (!figure->picture || pipe2(ends, O_CLOEXEC) != 0 || !(figure->script = fdopen(ends[1], "w")))
        cli_fail(CLI_FAILED, "cannot prepare to run gnuplot: %s", strerror(errno));

    /* -d ignores ~/.gnuplot. Given its script as a file, it stops at the first error. */
    char *const arguments[] = {"gnuplot", "-d", "/dev/stdin", NULL};
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    if (!error)
        error = posix_spawn_file_actions_adddup2(&actions, fileno(figure->picture), STDOUT_FILENO);
    if (!error)
        error = posix_spawnp(&figure->gnuplot, arguments[0], &actions, NULL, arguments, environ);
    if (error == ENOENT)
        cli_fail(CLI_FAILED, "plots need gnuplot, which is not on the PATH; in Debian and Ubuntu, "
                             "install it with: sudo apt-get install gnuplot-nox");
    if (error) cli_fail(CLI_FAILED, "cannot run gnuplot: %s", strerror(error));
    (void)posix_spawn_file_actions_destroy(&actions);
    (void)close(ends[0]);
    (void)signal(SIGPIPE, SIG_IGN); /* should it die, its exit status says so */
}

cli_figure cli_figure_begin(const cli_args *args, double width, double height)
{
    cli_figure figure = {
        .path = cli_given(args, "output"), .width = width, .height = height, .layers = ""};
    const char *terminal = terminal_for(figure.path, width, height);
    start_gnuplot(&figure);
    cli_send(&figure, "set encoding utf8\nset minussign\n"
                      "set border 3 front linewidth 0.8 linecolor '#333333'\n"
                      "set tics out nomirror scale 0.6,0.3\n"
                      "set format '%%.10g'\n"
                      "set grid back linetype 1 linewidth 0.6 linecolor '#E8E8E8'\n"
                      "set key outside right top Left reverse samplen 2 spacing 1.3 noautotitle\n"
                      "set style textbox opaque noborder margins 0.6,0.2");
    /* The SVG terminal has no pointscale. */
    cli_send(&figure, "marker = %g", strncmp(terminal, "svg", 3) == 0 ? 0.62 : 1);
    if (cli_given(args, "title"))
        cli_send(&figure, "set title %s", cli_quote(cli_given(args, "title")));
    return figure;
}

void cli_figure_end(cli_figure *figure)
{
    (void)cli_progress_begin("Drawing");
    cli_send(figure, "set terminal %s noenhanced rounded background 'white'\nplot %s",
             terminal_for(figure->path, figure->width, figure->height), figure->layers);
    int status = 0;
    const bool sent = fclose(figure->script) == 0;
    if (waitpid(figure->gnuplot, &status, 0) < 0 || status != 0 || !sent)
        cli_fail(CLI_FAILED, "gnuplot failed to draw %s; it must be version 5.4 or later",
                 figure->path);

    FILE *file = cli_create(figure->path);
    char bytes[BUFSIZ];
    rewind(figure->picture);
    for (size_t count = 0; (count = fread(bytes, 1, sizeof bytes, figure->picture)) > 0;)
        (void)fwrite(bytes, 1, count, file);
    if (ferror(figure->picture) || fclose(figure->picture) != 0)
        cli_fail(CLI_FAILED, "cannot read what gnuplot drew: %s", strerror(errno));
    cli_commit();
}

/* ---- Text ---- */

void cli_send(cli_figure *figure, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(figure->script, format, arguments);
    va_end(arguments);
    (void)fputc('\n', figure->script);
}

/* All of ASCII but letters and the space goes as octal, so the script holds no quote, backtick or
 * @ of the user's. That includes digits, which could otherwise lengthen the escape before them. */
static const char *quote(const char *text, size_t most, bool is_format)
{
    static const char word_joiner[] = "\u2060", ellipsis[] = "\u2026";
    text = cli_printable(text);
    char *quoted = cli_alloc(strlen(text) + 2, 8), *end = quoted;
    *end++ = '"';
    for (size_t characters = 0; *text; text++) {
        const unsigned char byte = *text;
        if ((byte & 0xC0) != 0x80 && ++characters > most) {
            end = stpcpy(end, ellipsis);
            break;
        }
        if (byte >= 0x80 || byte == ' ' || isalpha(byte)) *end++ = (char)byte;
        else end += sprintf(end, is_format && byte == '%' ? "%%%%" : "\\%03o", byte);
        /* In an SVG, gnuplot would pass &#x on as the start of a character reference. */
        if (byte == '&' && text[1] == '#') end = stpcpy(end, word_joiner);
    }
    *end = '"';
    return quoted;
}

const char *cli_quote(const char *text) { return quote(text, 200, false); }
const char *cli_quote_name(const char *name) { return quote(name, MAX_NAME, false); }
const char *cli_quote_tic(const char *name) { return quote(name, MAX_NAME, true); }

void cli_label_axes(cli_figure *figure, const char *x, const char *y)
{
    cli_send(figure, "set xlabel %s\nset ylabel %s", cli_quote(x), cli_quote(y));
}

/* "10⁻³". gnuplot's own superscripts need the markup that is off for the sake of users' text. */
static const char *power_of_ten(int exponent)
{
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    const char *label = "10";
    for (const char *digit = cli_text("%d", exponent); *digit; digit++)
        label = cli_text("%s%s", label, *digit == '-' ? "⁻" : raised[*digit - '0']);
    return label;
}

/* A tic at 1, 2 and 5 times each power of ten. Like powers_of_ten, it puts ", " before each. */
static const char *round_numbers(double low, double high)
{
    static const double multiples[] = {1, 2, 5};
    const char *tics = "";
    for (int power = (int)floor(log10(low)); power <= log10(high); power++)
        for (size_t i = 0; i < CLI_COUNT(multiples); i++)
            tics = cli_text("%s, %.0e", tics, multiples[i] * pow(10, power));
    return tics;
}

static const char *powers_of_ten(double low, double high)
{
    const int first = (int)ceil(log10(low)), last = (int)floor(log10(high));
    const int step = 1 + (last - first) / MAX_LOG_TICS;
    const char *tics = "";
    for (int power = first; power <= last; power++)
        if (power % step == 0) tics = cli_text("%s, '%s' 1e%d", tics, power_of_ten(power), power);
    return tics;
}

void cli_log_axis(cli_figure *figure, char axis, double low, double high)
{
    const double margin =
        fmax(pow(high / low, 0.02), sqrt(10 * low / high)); /* a decade at least */
    low /= margin, high *= margin;
    const char *tics = (high / low < 300 ? round_numbers : powers_of_ten)(low, high);
    cli_send(figure, "set logscale %c\nset %crange [%.17g:%.17g]\nset %ctics (%s)", axis, axis, low,
             high, axis, tics + strlen(", "));
}

void cli_mark_x(cli_figure *figure, double x)
{
    cli_send(figure, "set arrow from %.17g, graph 0 to %.17g, graph 1 nohead " CLI_MARK_STYLE, x,
             x);
}

/* ---- Data ---- */

const char *cli_block(cli_figure *figure)
{
    const char *name = cli_text("$block%d", ++figure->blocks);
    cli_send(figure, "%s << END", name);
    return name;
}

void cli_block_row(cli_figure *figure, int count, const double *values)
{
    for (int i = 0; i < count; i++) (void)fprintf(figure->script, "%.12g ", values[i]);
    (void)fputc('\n', figure->script);
}

void cli_block_end(cli_figure *figure) { cli_send(figure, "END"); }

void cli_layer(cli_figure *figure, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *clause = cli_vtext(format, arguments);
    va_end(arguments);
    figure->layers = cli_text("%s%s%s", figure->layers, *figure->layers ? ", \\\n" : "", clause);
}

/* ---- Styles ---- */

unsigned cli_colour(int64_t k, double white)
{
    /* For colour-blind readers: Okabe and Ito's palette, with grey for its faint yellow, and then
     * four of Paul Tol's muted one. */
    static const unsigned palette[CLI_COLOURS] = {0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7,
                                                  0xD55E00, 0x56B4E9, 0x000000, 0x999999,
                                                  0x882255, 0x999933, 0x332288, 0x44AA99};
    unsigned mixed = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        const unsigned channel = palette[k % CLI_COLOURS] >> shift & 0xFF;
        mixed |= (unsigned)lround(channel + white * (0xFF - channel)) << shift;
    }
    return mixed;
}

const char *cli_line_style(int64_t k)
{
    return cli_text("linewidth 2 linecolor '#%06X' dashtype %d", cli_colour(k, 0),
                    (int)(1 + k / CLI_COLOURS % 5));
}

const char *cli_point_style(int64_t k)
{
    static const int markers[] = {7, 5, 9, 13, 11}; /* circle, square, triangle, diamond, wedge */
    static const double sizes[] = {0.8, 0.7, 1, 0.95, 1}; /* for about equal areas */
    return cli_text("pointtype %d pointsize %g * marker", markers[k % 5], sizes[k % 5]);
}
