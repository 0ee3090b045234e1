/* Allocations that are released together. A failure sticks, so a caller takes all it needs and
 * checks once. */
#ifndef SLG_CORE_ARENA_H
#define SLG_CORE_ARENA_H

#include "core/error.h"
#include "core/memory.h"

typedef struct slg_arena { /* starts as {0} */
    struct slg_block *last;
    char *slab; /* the block from which small requests are cut */
    size_t slab_left;
    double refused_bytes; /* of the first request that failed and all that followed it */
} slg_arena;

/* count x size zero bytes on a cache line of their own, or NULL. */
void *slg_take(slg_arena *arena, size_t count, size_t size);
#define SLG_TAKE(arena, type, count) ((type *)slg_take(arena, count, sizeof(type)))
/* The same, not zeroed: for what is written before it is read. */
void *slg_take_blank(slg_arena *arena, size_t count, size_t size);
#define SLG_BLANK(arena, type, count) ((type *)slg_take_blank(arena, count, sizeof(type)))
/* The same, for what can be done without: a refusal is no failure. */
void *slg_take_if_spare(slg_arena *arena, size_t count, size_t size);

void slg_explain_refusal(const slg_arena *arena, slg_error *err);

/* SLG_ENOMEM, with the size, if any request failed. */
static inline slg_status slg_arena_check(const slg_arena *arena, slg_error *err)
{
    if (arena->refused_bytes == 0) return SLG_OK;
    slg_explain_refusal(arena, err);
    return SLG_ENOMEM;
}

/* Leaves the arena empty and usable. */
void slg_arena_free(slg_arena *arena);

#endif
