#include "usage/suggest.h"

#include "output/text.h"

#include <ctype.h>
#include <string.h>

enum { MAX_LENGTH = 64, MAX_LISTED = 12 };

static int min(int a, int b) { return a < b ? a : b; }
static bool same(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

/* Insertions, deletions, replacements and swaps of neighbours that turn a into b, case aside. */
static int edit_distance(const char *a, const char *b)
{
    const int m = (int)strnlen(a, MAX_LENGTH), n = (int)strnlen(b, MAX_LENGTH);
    int d[MAX_LENGTH + 1][MAX_LENGTH + 1] = {{0}};
    for (int i = 0; i <= m; i++)
        for (int j = 0; j <= n; j++) {
            d[i][j] = i + j;
            if (i == 0 || j == 0) continue;
            d[i][j] =
                min(min(d[i - 1][j], d[i][j - 1]) + 1, d[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                d[i][j] = min(d[i][j], d[i - 2][j - 2] + 1);
        }
    return d[m][n];
}

/* Whether `word` is `whole` with letters left out, as no-intercept is of no-fit-intercept. */
static bool abbreviates(const char *word, const char *whole)
{
    for (; *word && *whole; whole++) word += same(*word, *whole);
    return !*word;
}

const char *cli_suggest(const char *word, cli_names candidates)
{
    word += strspn(word, "-");
    const int length = (int)strlen(word);
    const char *best = NULL;
    int least = MAX_LENGTH;
    for (int64_t i = 0; i < candidates.count; i++) {
        const char *candidate = candidates.items[i] + strspn(candidates.items[i], "-");
        int distance = edit_distance(word, candidate);
        const bool shortened = length > 3 && abbreviates(word, candidate);
        if (3 * distance > length && !shortened) continue;
        if (shortened) distance = (distance + 1) / 2; /* leaving letters out is the likelier slip */
        if (distance >= least) continue;
        least = distance;
        best = candidates.items[i];
    }
    return best ? cli_text("; did you mean %s?", cli_printable(best)) : "";
}

const char *cli_advise(const char *word, cli_names candidates)
{
    const char *suggestion = cli_suggest(word, candidates);
    if (*suggestion) return suggestion;
    return cli_text("; choose from %s", cli_join(candidates.items, candidates.count, MAX_LISTED));
}
