#include "io/buffer.h"

#include "core/arena.h"
#include "core/numbers.h"
#include "core/parallel.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* From this size on malloc maps each block by itself, and grows it without a copy. */
enum { OWN_MAPPING = 32 << 20 };
enum { HUGE_PAGE = 2 << 20 };

/* The advice covers the whole mapping: advice on a part would split it, and realloc would copy. */
static void prefer_huge_pages(char *block)
{
    const size_t header = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise(block - header, header + malloc_usable_size(block), MADV_HUGEPAGE);
}

void *slg_buffer_room(slg_buffer *buffer, size_t count)
{
    if (buffer->failed) return NULL;
    if (count >= buffer->capacity - buffer->size) {
        const size_t capacity = slg_max(buffer->size + count + 64, buffer->capacity / 2 * 3);
        const bool large = slg_max(count, capacity) >= OWN_MAPPING;
        const bool possible = !large || (double)buffer->size + (double)count < slg_memory_size();
        char *bytes = possible ? realloc(buffer->bytes, capacity) : NULL;
        buffer->failed = !bytes;
        if (!bytes) return NULL;
        if (large) prefer_huge_pages(bytes);
        buffer->bytes = bytes;
        buffer->capacity = capacity;
    }
    return buffer->bytes + buffer->size;
}

static void touch_page(void *start, size_t page, int worker)
{
    (void)worker;
    ((volatile char *)start)[page * HUGE_PAGE] = 0;
}

/* Threads that first touch a huge page together each clear one, and all but one in vain. So the
 * pages are touched beforehand, several at a time and each by one thread. */
void *slg_buffer_shared_room(slg_buffer *buffer, size_t count, int threads)
{
    char *room = slg_buffer_room(buffer, count);
    if (!room || buffer->capacity < OWN_MAPPING || buffer->size + count <= buffer->resident)
        return room;
    const uintptr_t address = (uintptr_t)buffer->bytes;
    const size_t begin =
        slg_round_up(address + slg_max(buffer->resident, buffer->size), HUGE_PAGE) - address;
    buffer->resident = slg_min(buffer->capacity, buffer->size + slg_max(count, buffer->size / 16));
    if (begin < buffer->resident)
        slg_parallel(threads, slg_ceil_div(buffer->resident - begin, HUGE_PAGE), touch_page,
                     buffer->bytes + begin);
    return room;
}

void slg_buffer_add(slg_buffer *buffer, const void *bytes, size_t count)
{
    char *room = slg_buffer_room(buffer, count);
    if (!room) return;
    if (count > 0) memcpy(room, bytes, count);
    room[count] = '\0';
    buffer->size += count;
}

void slg_buffer_print(slg_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        buffer->failed = true;
        return;
    }
    slg_buffer_add(buffer, text, length);
    free(text);
}

void slg_buffer_consume(slg_buffer *buffer, size_t count)
{
    if (count == 0) return;
    buffer->size -= count;
    memmove(buffer->bytes, buffer->bytes + count, buffer->size);
}

void slg_buffer_free(slg_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (slg_buffer){0};
}
