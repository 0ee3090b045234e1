/* An allocator that fails on request and counts its blocks. The linker sends the library's calls
 * here; memory that libc or OpenMP take for themselves does not pass through it. */
#ifndef SLG_TESTS_HOST_ALLOCATOR_H
#define SLG_TESTS_HOST_ALLOCATOR_H

#include <stdbool.h>

/* Lets `successes` allocations pass, and fails the next. */
void fail_allocation(long successes);
/* Whether that failure has happened. There will be none afterwards. */
bool allocation_failed(void);
/* From now on, this thread's allocations neither fail nor count as successes. */
void spare_this_thread(void);

long live_blocks(void);
long allocations_made(void);

#endif
