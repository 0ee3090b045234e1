/* Doubles as the base64 (RFC 4648) of their little-endian bytes. */
#ifndef SLG_IO_BASE64_H
#define SLG_IO_BASE64_H

#include <stdbool.h>
#include <stdio.h>

static inline size_t slg_base64_length(size_t count) { return (8 * count + 2) / 3 * 4; }

/* Writes slg_base64_length(count) characters. */
void slg_base64_write(const double *values, size_t count, FILE *stream);
/* Reads as many; false if one is not in the alphabet. */
bool slg_base64_decode(const char *text, size_t count, double *values);

#endif
