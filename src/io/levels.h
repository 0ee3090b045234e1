/* The levels of a column of text, and which spellings stand for each. */
#ifndef SLG_IO_LEVELS_H
#define SLG_IO_LEVELS_H

#include "io/reader.h"

typedef struct slg_levels { /* starts as {0} */
    slg_dictionary names;
    slg_dictionary keys; /* what the other spellings come to; the tag is the level */
} slg_levels;

/* Adds a level, unless it is there. `letter_case` is the setting "case". */
slg_status slg_levels_add(slg_levels *levels, const char *name, int letter_case, slg_error *err);
/* The level that `word` spells, or SLG_NONE. Check `scratch` afterwards. */
size_t slg_levels_match(const slg_levels *levels, const char *word, int letter_case,
                        slg_buffer *scratch);
void slg_levels_free(slg_levels *levels);

typedef struct slg_spellings {
    const slg_dictionary *words;
    const size_t *uses; /* of each word */
    int letter_case;
    size_t *level_of; /* receives the level of each word */
    size_t clash[2];  /* receives two words whose case may carry meaning, or SLG_NONE */
} slg_spellings;

/* Joins the words that spell one level, under their commonest spelling, and sorts the levels: as
 * numbers if all are numbers, else by code point. A name's tag is that of its first word. */
slg_status slg_levels_gather(slg_spellings *spellings, slg_dictionary *names, slg_error *err);

/* Whether the word is a number, with either decimal mark, that a double holds exactly enough. */
bool slg_level_number(const char *word, double *value);

#endif
