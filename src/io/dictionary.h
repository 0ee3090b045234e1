/* Distinct strings, numbered in the order of their arrival. A failure sticks. */
#ifndef SLG_IO_DICTIONARY_H
#define SLG_IO_DICTIONARY_H

#include "core/arena.h"
#include "io/buffer.h"

#include <string.h>

#define SLG_NONE SIZE_MAX

typedef struct slg_dictionary { /* starts as {0} */
    slg_buffer texts, entries;
    uint32_t *slots; /* open addressing: an entry's number plus 1, or 0 */
    size_t count, slot_count;
} slg_dictionary;

/* The number of text[0..length), or SLG_NONE. */
size_t slg_dictionary_find(const slg_dictionary *dictionary, const void *text, size_t length);
/* The same, after adding it with `tag` if it is new. SLG_NONE means that memory ran out. */
size_t slg_dictionary_add(slg_dictionary *dictionary, const void *text, size_t length, size_t tag);
/* Valid until the next addition. */
const char *slg_dictionary_text(const slg_dictionary *dictionary, size_t number);
size_t slg_dictionary_tag(const slg_dictionary *dictionary, size_t number);
/* All the texts as a vector, whose pointers live in `arena`. */
slg_array slg_dictionary_array(const slg_dictionary *dictionary, slg_arena *arena);
void slg_dictionary_free(slg_dictionary *dictionary);

static inline size_t slg_dictionary_put(slg_dictionary *dictionary, const char *text, size_t tag)
{
    return slg_dictionary_add(dictionary, text, strlen(text), tag);
}

/* The tag of `text`, or SLG_NONE. */
static inline size_t slg_dictionary_get(const slg_dictionary *dictionary, const char *text)
{
    const size_t number = slg_dictionary_find(dictionary, text, strlen(text));
    return number == SLG_NONE ? SLG_NONE : slg_dictionary_tag(dictionary, number);
}

static inline slg_status slg_dictionary_check(const slg_dictionary *dictionary, slg_error *err)
{
    return slg_buffer_check(&dictionary->texts, err);
}

#endif
