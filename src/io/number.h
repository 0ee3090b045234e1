/* Numbers as text, correctly rounded and whatever the locale. */
#ifndef SLG_IO_NUMBER_H
#define SLG_IO_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the finite number that starts at `text`. Returns its end, or NULL if there is none. */
const char *slg_scan_number(const char *text, const char *end, char decimal, double *value);

/* Whether all of text[0..length) is a finite number. */
static inline bool slg_read_number(const char *text, size_t length, char decimal, double *value)
{
    return length > 0 && slg_scan_number(text, text + length, decimal, value) == text + length;
}

typedef struct slg_spelling {
    char text[32];
} slg_spelling;

/* With the fewest digits, from 15 on, that read back as `value`. */
slg_spelling slg_spell_number(double value);

#ifdef __cplusplus
}
#endif
#endif
