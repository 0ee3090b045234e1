#include "core/arena.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

typedef struct slg_block {
    struct slg_block *previous;
} slg_block;

static char *align_up(char *address, size_t alignment)
{
    return address + (alignment - (uintptr_t)address % alignment) % alignment;
}

double slg_memory_size(void)
{
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

void *slg_take(slg_arena *arena, size_t count, size_t size)
{
    if (arena->refused_bytes > 0) return NULL;
    const double bytes = (double)count * (double)size;
    const int huge = bytes >= HUGE_PAGE;
    const size_t alignment = huge ? HUGE_PAGE : CACHE_LINE;
    /* An overcommitting kernel would grant more than there is, and kill us on first use. */
    slg_block *block = huge && bytes > slg_memory_size()
                           ? NULL
                           : calloc(1, sizeof *block + count * size + 2 * alignment);
    if (!block) {
        arena->refused_bytes = bytes > 0 ? bytes : 1;
        return NULL;
    }
    block->previous = arena->last;
    arena->last = block;
    char *start = align_up((char *)(block + 1), alignment);
#ifdef MADV_HUGEPAGE
    /* Faulting in small pages can cost more than the pass that fills them. */
    if (huge) (void)madvise(start, count * size, MADV_HUGEPAGE);
#endif
    return start;
}

void slg_arena_free(slg_arena *arena)
{
    for (slg_block *block = arena->last, *previous = NULL; block; block = previous) {
        previous = block->previous;
        free(block);
    }
    *arena = (slg_arena){0};
}
