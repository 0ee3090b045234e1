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

static bool grow(slg_buffer *buffer, size_t capacity)
{
    char *bytes = realloc(buffer->bytes, capacity);
    if (!bytes) return false;
    if (capacity >= OWN_MAPPING) prefer_huge_pages(bytes);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}

void *slg_buffer_room(slg_buffer *buffer, size_t count)
{
    if (!buffer->failed && count >= buffer->capacity - buffer->size) {
        const size_t capacity = slg_max(buffer->size + count + 64, buffer->capacity / 2 * 3);
        const bool possible = slg_max(count, capacity) < OWN_MAPPING ||
                              (double)buffer->size + (double)count < slg_memory_size();
        buffer->failed = !possible || !grow(buffer, capacity);
    }
    return buffer->failed ? NULL : buffer->bytes + buffer->size;
}

void slg_buffer_expect(slg_buffer *buffer, double size)
{
    if (size > (double)buffer->capacity && size < slg_memory_size() / 2)
        (void)grow(buffer, (size_t)size);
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
    const size_t wanted = buffer->size + slg_max(count, buffer->size / 16);
    const size_t step = HUGE_PAGE * slg_min(threads, 4); /* so that the threads finish together */
    buffer->resident =
        slg_min(buffer->capacity, begin + slg_round_up(wanted - slg_min(begin, wanted), step));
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
