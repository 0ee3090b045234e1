#include "core/arena.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

typedef struct slg_block {
    struct slg_block *previous;
    size_t held;
} slg_block;

static char *align_up(char *address, size_t alignment)
{
    return address + (alignment - (uintptr_t)address % alignment) % alignment;
}

/* An overcommitting kernel would grant more than there is, and kill us on first use. So the huge
 * blocks of all arenas are counted, and together they must fit. */
static atomic_size_t held_bytes;

static bool hold(double bytes)
{
    if (bytes > slg_memory_size()) return false;
    const size_t before = atomic_fetch_add(&held_bytes, (size_t)bytes);
    if ((double)before + bytes <= slg_memory_size()) return true;
    held_bytes -= (size_t)bytes;
    return false;
}

void *slg_take(slg_arena *arena, size_t count, size_t size)
{
    const double bytes = (double)count * (double)size;
    const bool huge = bytes >= HUGE_PAGE;
    const size_t alignment = huge ? HUGE_PAGE : CACHE_LINE, held = huge ? count * size : 0;
    const bool allowed = arena->refused_bytes == 0 && (!huge || hold(bytes));
    slg_block *block = allowed ? calloc(1, sizeof *block + count * size + 2 * alignment) : NULL;
    if (!block) {
        if (allowed) held_bytes -= held;
        arena->refused_bytes += bytes > 0 ? bytes : 1;
        return NULL;
    }
    block->held = held;
    block->previous = arena->last;
    arena->last = block;
    char *start = align_up((char *)(block + 1), alignment);
#ifdef MADV_HUGEPAGE
    /* Faulting in small pages can cost more than the pass that fills them. */
    if (huge) (void)madvise(start, count * size, MADV_HUGEPAGE);
#endif
    return start;
}

void slg_explain_refusal(const slg_arena *arena, slg_error *err)
{
    const double needed = (double)held_bytes + arena->refused_bytes;
    if (needed > slg_memory_size())
        slg_explain(err, "out of memory: this needs at least %.0f MB, and there are %.0f MB",
                    needed / 1e6, slg_memory_size() / 1e6);
    else slg_explain(err, "out of memory: could not allocate %.0f bytes", arena->refused_bytes);
}

void slg_arena_free(slg_arena *arena)
{
    for (slg_block *block = arena->last, *previous = NULL; block; block = previous) {
        previous = block->previous;
        if (block->held) held_bytes -= block->held;
        free(block);
    }
    *arena = (slg_arena){0};
}
