#include "io/dictionary.h"

#include <stdlib.h>

typedef struct entry {
    size_t offset, tag;
    uint32_t length, hash;
} entry;

static uint64_t mix(uint64_t x)
{
    x *= 0x9E3779B97F4A7C15U;
    return x ^ x >> 32;
}

static uint32_t hash_of(const unsigned char *text, size_t length)
{
    uint64_t hash = length, word = 0;
    for (; length >= sizeof word; text += sizeof word, length -= sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = mix(hash ^ word);
    }
    for (word = 0; length > 0; length--) word = word << 8 | *text++;
    return (uint32_t)mix(mix(hash ^ word));
}

static const entry *entry_at(const slg_dictionary *dictionary, size_t number)
{
    return SLG_ITEMS(dictionary->entries, entry) + number;
}

/* The slot that holds the text, or the empty one where it belongs. */
static uint32_t *slot_for(const slg_dictionary *dictionary, const void *text, size_t length,
                          uint32_t hash)
{
    for (size_t i = hash;; i++) {
        uint32_t *slot = &dictionary->slots[i & (dictionary->slot_count - 1)];
        if (!*slot) return slot;
        const entry *e = entry_at(dictionary, *slot - 1);
        if (e->hash == hash && e->length == length &&
            memcmp(dictionary->texts.bytes + e->offset, text, length) == 0)
            return slot;
    }
}

size_t slg_dictionary_find(const slg_dictionary *dictionary, const void *text, size_t length)
{
    if (dictionary->count == 0) return SLG_NONE;
    return (size_t)*slot_for(dictionary, text, length, hash_of(text, length)) - 1;
}

static bool grow(slg_dictionary *dictionary)
{
    const size_t count = dictionary->slot_count ? 2 * dictionary->slot_count : 16;
    uint32_t *slots = count <= UINT32_MAX ? calloc(count, sizeof *slots) : NULL;
    if (!slots) return false;
    for (size_t number = 0; number < dictionary->count; number++) {
        size_t i = entry_at(dictionary, number)->hash;
        while (slots[i & (count - 1)]) i++;
        slots[i & (count - 1)] = number + 1;
    }
    free(dictionary->slots);
    dictionary->slots = slots;
    dictionary->slot_count = count;
    return true;
}

size_t slg_dictionary_add(slg_dictionary *dictionary, const void *text, size_t length, size_t tag)
{
    if (2 * dictionary->count >= dictionary->slot_count && !grow(dictionary))
        dictionary->texts.failed = true;
    if (dictionary->texts.failed) return SLG_NONE;
    const uint32_t hash = hash_of(text, length);
    uint32_t *slot = slot_for(dictionary, text, length, hash);
    if (*slot) return *slot - 1;

    const entry e = {dictionary->texts.size, tag, length, hash};
    slg_buffer_add(&dictionary->texts, text, length);
    slg_buffer_add(&dictionary->texts, "", 1);
    slg_buffer_add(&dictionary->entries, &e, sizeof e);
    dictionary->texts.failed |= dictionary->entries.failed;
    if (dictionary->texts.failed) return SLG_NONE;
    *slot = ++dictionary->count;
    return *slot - 1;
}

const char *slg_dictionary_text(const slg_dictionary *dictionary, size_t number)
{
    return dictionary->texts.bytes + entry_at(dictionary, number)->offset;
}

size_t slg_dictionary_tag(const slg_dictionary *dictionary, size_t number)
{
    return entry_at(dictionary, number)->tag;
}

slg_array slg_dictionary_array(const slg_dictionary *dictionary, slg_arena *arena)
{
    const char **texts = SLG_TAKE(arena, const char *, dictionary->count);
    for (size_t i = 0; texts && i < dictionary->count; i++)
        texts[i] = slg_dictionary_text(dictionary, i);
    return slg_vector(texts, SLG_TEXT, texts ? dictionary->count : 0);
}

void slg_dictionary_free(slg_dictionary *dictionary)
{
    slg_buffer_free(&dictionary->texts);
    slg_buffer_free(&dictionary->entries);
    free(dictionary->slots);
    *dictionary = (slg_dictionary){0};
}
