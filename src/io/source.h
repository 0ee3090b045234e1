/* The bytes of a file or a pipe, inflated if they are gzip and converted if an encoding is named.
 */
#ifndef SLG_IO_SOURCE_H
#define SLG_IO_SOURCE_H

#include "io/reader.h"

#include <iconv.h>
#include <zlib.h>

#define SLG_NPY_MAGIC "\x93NUMPY"

typedef struct slg_source {
    char name[256]; /* for messages */
    const slg_reader *reader;
    int fd;
    int64_t position, size; /* in the file as it is stored; the size is 0 for a pipe */
    int64_t first;          /* where this rank's share begins */
    bool gzip, inside_member, converting;
    bool carriage_returns; /* they end the lines, and are read as newlines */
    bool ended;            /* nothing is left but `ahead` */
    z_stream inflater;
    iconv_t converter;
    size_t converted_lines;
    slg_buffer stored, unconverted; /* read, and waiting for the next stage */
    slg_buffer ahead;               /* ready, and not yet taken */
} slg_source;

/* Close the source whatever the result. A byte-order mark at the start is skipped. */
slg_status slg_source_open(slg_source *source, const char *path, const slg_reader *reader,
                           slg_error *err);
void slg_source_close(slg_source *source);

/* Whether the bytes are those of a file on disk, which can be mapped or entered anywhere. */
static inline bool slg_source_is_plain(const slg_source *source)
{
    return source->size > 0 && !source->gzip && !source->converting;
}

/* Adds the bytes that follow `ahead` to `buffer` until it holds `size` or the source ends. */
slg_status slg_source_fill(slg_source *source, slg_buffer *buffer, size_t size, slg_error *err);

static inline slg_status slg_source_peek(slg_source *source, size_t size, slg_error *err)
{
    return slg_source_fill(source, &source->ahead, size, err);
}

/* Narrows a plain source to the lines that start in this rank's share of its bytes. */
slg_status slg_source_share(slg_source *source, slg_error *err);

/* Calls the reader's progress function. */
slg_status slg_source_report(const slg_source *source, slg_error *err);

#endif
