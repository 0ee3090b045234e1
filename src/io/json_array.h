/* The entries of a report as JSON values, in the forms of docs/model-format.md. */
#ifndef SLG_IO_JSON_ARRAY_H
#define SLG_IO_JSON_ARRAY_H

#include "io/text.h"

#include <jansson.h>
#include <math.h>
#include <stdbool.h>

/* Sparse storage leaves out +0 alone. */
static inline bool slg_is_stored(double x) { return x != 0 || signbit(x); }

/* These two return false if memory ran out; a failed write shows in the stream. The first takes
 * over `json`. `array` is a report's: contiguous, and of doubles or UTF-8 texts. */
bool slg_json_write(FILE *stream, json_t *json);
bool slg_array_write(FILE *stream, slg_array array);

/* The text of a model file with each base64 string replaced by its offset: Jansson would take far
 * longer over such a string than decoding it does. */
void slg_json_outline(slg_span text, slg_buffer *outline);
/* From an entry of the outline of `file`. The array lives in `arena`, and borrows its texts from
 * `json`. */
slg_status slg_array_from_json(const json_t *json, slg_span file, slg_arena *arena,
                               slg_array *array, slg_error *err);

/* Appends `item`, which it takes over; returns `list`, or NULL after releasing it. */
json_t *slg_json_append(json_t *list, json_t *item);

#endif
