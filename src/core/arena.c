#include "core/arena.h"

#include "core/numbers.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, LARGE_FREE = 30 << 20 };
static const double MOST_BYTES = 0x1p60;

/* Small requests share a slab, except where a sanitizer should see the end of each. */
#ifdef SLG_SANITIZED
enum { SANITIZED = 1, SLAB = 0 };
#else
enum { SANITIZED = 0, SLAB = 8 << 10 };
#endif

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

static bool hold(size_t bytes)
{
    if ((double)bytes > slg_memory_size()) return false;
    if ((double)(atomic_fetch_add(&held_bytes, bytes) + bytes) <= slg_memory_size()) return true;
    held_bytes -= bytes;
    return false;
}

/* glibc gives freed memory back to the kernel until it has seen a block of such a size freed (see
 * M_MMAP_THRESHOLD in mallopt(3)), and faulting it in again would take several times as long as a
 * small fit. A host that has set the thresholds itself is not affected. */
static void raise_malloc_thresholds(void)
{
    void *volatile block = malloc(LARGE_FREE);
    free(block);
}

static char *add_block(slg_arena *arena, size_t bytes, bool zero)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (bytes > SLAB) (void)pthread_once(&once, raise_malloc_thresholds);
    const bool huge = bytes >= HUGE_PAGE;
    const size_t alignment = huge ? HUGE_PAGE : CACHE_LINE;
    const size_t all = sizeof(slg_block) + bytes + alignment;
    if (huge && !hold(bytes)) return NULL;
    slg_block *block = zero ? calloc(1, all) : malloc(all);
    if (!block) {
        if (huge) held_bytes -= bytes;
        return NULL;
    }
    *block = (slg_block){arena->last, huge ? bytes : 0};
    arena->last = block;
    char *start = align_up((char *)(block + 1), alignment);
#ifdef MADV_HUGEPAGE
    /* Faulting in small pages can cost more than the pass that fills them. */
    if (huge) (void)madvise(start, bytes, MADV_HUGEPAGE);
#endif
    return start;
}

static char *cut_from_slab(slg_arena *arena, size_t bytes)
{
    if (bytes > arena->slab_left) {
        arena->slab = add_block(arena, SLAB, false);
        arena->slab_left = arena->slab ? SLAB : 0;
        if (!arena->slab) return NULL;
    }
    arena->slab_left -= bytes;
    return arena->slab + arena->slab_left;
}

static inline void *take(slg_arena *arena, size_t count, size_t size, bool zero)
{
    const double wanted = (double)count * (double)size;
    char *start = NULL;
    if (arena->refused_bytes == 0 && wanted < MOST_BYTES) {
        const size_t bytes = slg_round_up(count * size + 1, CACHE_LINE);
        /* A fresh page of calloc's that is read before it is written faults twice. */
        const bool by_calloc = zero && bytes >= HUGE_PAGE;
        start =
            bytes <= SLAB / 2 ? cut_from_slab(arena, bytes) : add_block(arena, bytes, by_calloc);
        if (start && zero && !by_calloc) memset(start, 0, bytes);
        if (start && !zero && SANITIZED) memset(start, 0xFF, bytes); /* NaN, should it be read */
    }
    if (!start) arena->refused_bytes += fmax(wanted, 1);
    return start;
}

void *slg_take(slg_arena *arena, size_t count, size_t size)
{
    return take(arena, count, size, true);
}

void *slg_take_blank(slg_arena *arena, size_t count, size_t size)
{
    return take(arena, count, size, false);
}

void *slg_take_if_spare(slg_arena *arena, size_t count, size_t size)
{
    const double refused = arena->refused_bytes;
    void *start = slg_take_blank(arena, count, size);
    arena->refused_bytes = refused;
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
