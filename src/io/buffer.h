/* Bytes that grow. As with an arena, a failure sticks. */
#ifndef SLG_IO_BUFFER_H
#define SLG_IO_BUFFER_H

#include "core/error.h"

#include <stdbool.h>

typedef struct slg_buffer { /* starts as {0} */
    char *bytes;
    size_t size, capacity;
    size_t resident; /* how many bytes slg_buffer_shared_room has brought into memory */
    bool failed;
} slg_buffer;

#define SLG_ITEMS(buffer, type) ((type *)(void *)(buffer).bytes)
#define SLG_COUNT(buffer, type) ((buffer).size / sizeof(type))

/* Room for `count` more bytes, which are not yet part of the size; NULL if there is none. */
void *slg_buffer_room(slg_buffer *buffer, size_t count);
/* The same, for `threads` threads to fill side by side. */
void *slg_buffer_shared_room(slg_buffer *buffer, size_t count, int threads);
/* A guess at its final size. Nothing fails if that much cannot be had. */
void slg_buffer_expect(slg_buffer *buffer, double size);
/* These two leave a NUL after the last byte. */
void slg_buffer_add(slg_buffer *buffer, const void *bytes, size_t count);
__attribute__((format(printf, 2, 3))) void slg_buffer_print(slg_buffer *buffer, const char *format,
                                                            ...);
/* Removes the first `count` bytes. */
void slg_buffer_consume(slg_buffer *buffer, size_t count);
void slg_buffer_free(slg_buffer *buffer);

static inline const char *slg_buffer_text(const slg_buffer *buffer)
{
    return buffer->size > 0 ? buffer->bytes : "";
}

static inline slg_status slg_out_of_memory(slg_error *err)
{
    return slg_fail(err, SLG_ENOMEM, "out of memory while reading or writing a file");
}

static inline slg_status slg_buffer_check(const slg_buffer *buffer, slg_error *err)
{
    return buffer->failed ? slg_out_of_memory(err) : SLG_OK;
}

#endif
