#include "host/allocator.h"

#include <stdatomic.h>
#include <stddef.h>

static atomic_long countdown = -1, made, freed;
static _Thread_local bool spared;

void fail_allocation(long successes) { countdown = successes; }
bool allocation_failed(void) { return atomic_exchange(&countdown, -1) < 0; }
void spare_this_thread(void) { spared = true; }
long live_blocks(void) { return made - freed; }
long allocations_made(void) { return made; }

static bool fails(void) { return !spared && countdown-- == 0; }

static void *counted(void *block)
{
    made += block != NULL;
    return block;
}

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
char *__real_strdup(const char *text);
void __real_free(void *block);

void *__wrap_malloc(size_t size) { return fails() ? NULL : counted(__real_malloc(size)); }
char *__wrap_strdup(const char *text) { return fails() ? NULL : counted(__real_strdup(text)); }

void *__wrap_calloc(size_t count, size_t size)
{
    return fails() ? NULL : counted(__real_calloc(count, size));
}

void __wrap_free(void *block)
{
    freed += block != NULL;
    __real_free(block);
}
// NOLINTEND(bugprone-reserved-identifier)
