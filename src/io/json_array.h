/* The entries of a report as JSON values, in the forms of docs/model-format.md. */
#ifndef SLG_IO_JSON_ARRAY_H
#define SLG_IO_JSON_ARRAY_H

#include "core/arena.h"

#include <jansson.h>
#include <math.h>
#include <stdbool.h>

/* Sparse storage leaves out +0 alone. */
static inline bool slg_is_stored(double x) { return x != 0 || signbit(x); }

/* `array` is a report's: contiguous, and of doubles or UTF-8 texts. NULL if memory ran out. */
json_t *slg_array_to_json(slg_array array);
/* The array lives in `arena`, and borrows its texts from `json`. */
slg_status slg_array_from_json(const json_t *json, slg_arena *arena, slg_array *array,
                               slg_error *err);

/* Appends `item`, which it takes over; returns `list`, or NULL after releasing it. */
json_t *slg_json_append(json_t *list, json_t *item);

#endif
