#include "io/levels.h"

#include "io/number.h"

#include <math.h>
#include <stdlib.h>

bool slg_level_number(const char *word, double *value)
{
    const size_t length = strlen(word);
    if (!slg_read_number(word, length, '.', value) && !slg_read_number(word, length, ',', value))
        return false;
    /* Long codes that differ in their last digit can round to one double. */
    return fabs(*value) < 0x1p53 || strspn(word, "+-0123456789") < length;
}

static const char *number_key(double value, slg_buffer *key)
{
    const slg_spelling spelling = slg_spell_number(value);
    key->size = 0;
    slg_buffer_add(key, spelling.text, strlen(spelling.text));
    return slg_buffer_text(key);
}

static const char *key_of(const char *word, int letter_case, slg_buffer *key)
{
    double value = 0;
    if (slg_level_number(word, &value)) return number_key(value, key);
    const bool fold =
        letter_case == SLG_CASE_FOLD || (letter_case == SLG_AUTO && slg_is_plain_word(word));
    return slg_normalize(word, fold, key);
}

slg_status slg_levels_add(slg_levels *levels, const char *name, int letter_case, slg_error *err)
{
    slg_buffer key = {0};
    const size_t level = slg_dictionary_put(&levels->names, name, 0);
    const bool added =
        level != SLG_NONE &&
        slg_dictionary_put(&levels->keys, key_of(name, letter_case, &key), level) != SLG_NONE &&
        !key.failed;
    slg_buffer_free(&key);
    return added ? SLG_OK : slg_out_of_memory(err);
}

size_t slg_levels_match(const slg_levels *levels, const char *word, int letter_case,
                        slg_buffer *scratch)
{
    const size_t exact = slg_dictionary_find(&levels->names, word, strlen(word));
    if (exact != SLG_NONE) return exact;
    return slg_dictionary_get(&levels->keys, key_of(word, letter_case, scratch));
}

void slg_levels_free(slg_levels *levels)
{
    slg_dictionary_free(&levels->names);
    slg_dictionary_free(&levels->keys);
}

/* ---- From the words of a column to its levels ---- */

typedef struct group {
    size_t number, first, commonest; /* the last two are words */
    double value;                    /* 0 for all, unless all are numbers */
    const char *name;
} group;

typedef struct gathering {
    slg_spellings *spellings;
    bool numeric;
    group *groups;
    slg_dictionary keys;
    slg_buffer key, other;
    slg_arena arena;
} gathering;

static bool case_may_matter(gathering *g, const char *word, const char *other)
{
    if (g->numeric || g->spellings->letter_case != SLG_AUTO) return false;
    if (slg_is_plain_word(word) && slg_is_plain_word(other)) return false;
    return strcmp(slg_normalize(word, false, &g->key), slg_normalize(other, false, &g->other)) != 0;
}

static slg_status join_words(gathering *g, slg_error *err)
{
    slg_spellings *s = g->spellings;
    for (size_t w = 0; w < s->words->count; w++) {
        const char *word = slg_dictionary_text(s->words, w);
        double value = 0;
        const char *key = g->numeric && slg_level_number(word, &value)
                              ? number_key(value, &g->key)
                              : slg_normalize(word, s->letter_case != SLG_CASE_KEEP, &g->key);
        const size_t count = g->keys.count, number = slg_dictionary_put(&g->keys, key, 0);
        if (number == SLG_NONE) return slg_out_of_memory(err);
        s->level_of[w] = number;
        group *joined = &g->groups[number];
        if (number == count) *joined = (group){number, w, w, value, NULL};
        const char *commonest = slg_dictionary_text(s->words, joined->commonest);
        if (number < count && s->clash[0] == SLG_NONE && case_may_matter(g, word, commonest)) {
            s->clash[0] = joined->commonest;
            s->clash[1] = w;
        }
        /* A tie goes by code point, so that the order of the rows changes nothing. */
        if (s->uses[w] + (strcmp(word, commonest) < 0) > s->uses[joined->commonest])
            joined->commonest = w;
    }
    return SLG_OK;
}

static int compare_groups(const void *left, const void *right)
{
    const group *a = left, *b = right;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : strcmp(a->name, b->name);
}

static slg_status sort_groups(gathering *g, slg_dictionary *names, slg_error *err)
{
    const slg_spellings *s = g->spellings;
    const size_t count = g->keys.count;
    for (size_t i = 0; i < count; i++) {
        const char *word = slg_dictionary_text(s->words, g->groups[i].commonest);
        const bool padded_code = word[0] == '0' && slg_is_digit(word[1]); /* such as 007 */
        const char *name = g->numeric && !padded_code ? slg_dictionary_text(&g->keys, i)
                                                      : slg_normalize(word, false, &g->key);
        g->groups[i].name = slg_copy_text(&g->arena, slg_span_of(name));
    }
    size_t *rank = SLG_TAKE(&g->arena, size_t, count);
    SLG_TRY(slg_arena_check(&g->arena, err));
    qsort(g->groups, count, sizeof *g->groups, compare_groups);
    for (const group *sorted = g->groups; sorted < g->groups + count; sorted++)
        rank[sorted->number] =
            slg_dictionary_put(names, sorted->name, slg_dictionary_tag(s->words, sorted->first));
    for (size_t w = 0; w < s->words->count; w++) s->level_of[w] = rank[s->level_of[w]];
    return g->key.failed || g->other.failed ? slg_out_of_memory(err)
                                            : slg_dictionary_check(names, err);
}

slg_status slg_levels_gather(slg_spellings *spellings, slg_dictionary *names, slg_error *err)
{
    gathering g = {spellings, .numeric = true};
    spellings->clash[0] = spellings->clash[1] = SLG_NONE;
    double value = 0;
    for (size_t w = 0; g.numeric && w < spellings->words->count; w++)
        g.numeric = slg_level_number(slg_dictionary_text(spellings->words, w), &value);
    g.groups = SLG_TAKE(&g.arena, group, spellings->words->count);
    slg_status status = slg_arena_check(&g.arena, err);
    if (status == SLG_OK) status = join_words(&g, err);
    if (status == SLG_OK) status = sort_groups(&g, names, err);
    slg_dictionary_free(&g.keys);
    slg_buffer_free(&g.key);
    slg_buffer_free(&g.other);
    slg_arena_free(&g.arena);
    return status;
}
