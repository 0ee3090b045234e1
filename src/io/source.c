#include "io/source.h"

#include "core/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STEP = 64 << 10, LONGEST_STEP = 16 << 20 };

slg_status slg_source_report(const slg_source *source, slg_error *err)
{
    const slg_reader *reader = source->reader;
    if (!reader->progress ||
        reader->progress(reader->progress_context, source->position, source->size) == 0)
        return SLG_OK;
    return slg_fail(err, SLG_ESTOPPED, "stopped while reading %s", source->name);
}

/* ---- The stages. Each adds up to `count` bytes to a buffer, and none only at the end. ---- */

static slg_status read_stored(slg_source *source, slg_buffer *buffer, size_t count, slg_error *err)
{
    if (source->size > 0) count = slg_min(count, source->size - source->position);
    char *room = slg_buffer_room(buffer, count);
    if (!room) return slg_out_of_memory(err);
    ssize_t got = 0;
    while ((got = read(source->fd, room, count)) < 0) {
        if (errno != EINTR) return slg_fail(err, SLG_EIO, "cannot read %s: %m", source->name);
        if (source->size == 0) SLG_TRY(slg_source_report(source, err));
    }
    buffer->size += got;
    source->position += got;
    return SLG_OK;
}

static slg_status read_inflated(slg_source *source, slg_buffer *buffer, size_t count,
                                slg_error *err)
{
    z_stream *z = &source->inflater;
    z->next_out = slg_buffer_room(buffer, count);
    z->avail_out = count;
    if (!z->next_out) return slg_out_of_memory(err);
    while (z->avail_out == count) {
        if (z->avail_in == 0) {
            source->stored.size = 0;
            SLG_TRY(read_stored(source, &source->stored, STEP, err));
            z->next_in = SLG_ITEMS(source->stored, Bytef);
            z->avail_in = source->stored.size;
            if (z->avail_in == 0 && !source->inside_member) break;
        }
        const int result = inflate(z, Z_NO_FLUSH);
        source->inside_member = result != Z_STREAM_END;
        if (result == Z_STREAM_END) (void)inflateReset(z); /* another member may follow */
        else if (result == Z_MEM_ERROR) return slg_out_of_memory(err);
        else if (result == Z_BUF_ERROR)
            return slg_fail(err, SLG_EIO, "%s is truncated: its gzip data ends early",
                            source->name);
        else if (result != Z_OK)
            return slg_fail(err, SLG_EIO, "%s is corrupt gzip data: %s", source->name,
                            z->msg ? z->msg : zError(result));
    }
    buffer->size += count - z->avail_out;
    return SLG_OK;
}

static slg_status read_bytes(slg_source *source, slg_buffer *buffer, size_t count, slg_error *err)
{
    if (source->gzip) return read_inflated(source, buffer, count, err);
    if (source->stored.size == 0) return read_stored(source, buffer, count, err);
    slg_buffer_add(buffer, source->stored.bytes, source->stored.size);
    source->stored.size = 0;
    return slg_buffer_check(buffer, err);
}

static slg_status read_converted(slg_source *source, slg_buffer *buffer, slg_error *err)
{
    slg_buffer *waiting = &source->unconverted;
    for (const size_t start = buffer->size; buffer->size == start;) {
        const size_t before = waiting->size;
        SLG_TRY(read_bytes(source, waiting, STEP, err));
        const bool ended = waiting->size == before;
        size_t in_left = waiting->size, out_left = 16 * in_left + 16; /* TSCII needs 12 a byte */
        char *in = waiting->bytes, *out = slg_buffer_room(buffer, out_left);
        if (!out) return slg_out_of_memory(err);
        const bool failed =
            iconv(source->converter, in_left ? &in : NULL, &in_left, &out, &out_left) == SIZE_MAX &&
            (errno != EINVAL || ended);
        source->converted_lines +=
            slg_count_byte(buffer->bytes + start, out - buffer->bytes - start, '\n');
        if (failed)
            return slg_fail(err, SLG_EINVAL,
                            "%s is not %s text: byte 0x%02X on line %zu does not fit", source->name,
                            slg_setting(&source->reader->encoding), (unsigned char)*in,
                            source->converted_lines + 1);
        buffer->size = out - buffer->bytes;
        slg_buffer_consume(waiting, waiting->size - in_left);
        if (ended) break;
    }
    return SLG_OK;
}

slg_status slg_source_fill(slg_source *source, slg_buffer *buffer, size_t size, slg_error *err)
{
    while (buffer->size < size && !source->ended) {
        const size_t start = buffer->size;
        const size_t count = slg_min(size - start, slg_min(slg_max(start, 4 * STEP), LONGEST_STEP));
        SLG_TRY(source->converting ? read_converted(source, buffer, err)
                                   : read_bytes(source, buffer, count, err));
        source->ended = buffer->size == start;
        for (size_t i = start; source->carriage_returns && i < buffer->size; i++)
            if (buffer->bytes[i] == '\r') buffer->bytes[i] = '\n';
    }
    slg_buffer_add(buffer, "", 0);
    return slg_buffer_check(buffer, err);
}

/* ---- Opening ---- */

static slg_status start_inflating(slg_source *source, slg_error *err)
{
    for (size_t before = SIZE_MAX; source->stored.size < 2 && source->stored.size != before;) {
        before = source->stored.size;
        SLG_TRY(read_stored(source, &source->stored, STEP, err));
    }
    if (!slg_starts_with(slg_span_in(&source->stored), "\x1F\x8B")) return SLG_OK;
    source->inflater.next_in = SLG_ITEMS(source->stored, Bytef);
    source->inflater.avail_in = source->stored.size;
    source->gzip = inflateInit2(&source->inflater, 16 + MAX_WBITS) == Z_OK;
    return source->gzip ? SLG_OK : slg_out_of_memory(err);
}

static slg_status start_converting(slg_source *source, slg_error *err)
{
    const char *encoding = slg_setting(&source->reader->encoding);
    if (!encoding || slg_starts_with(slg_span_in(&source->stored), SLG_NPY_MAGIC)) return SLG_OK;
    source->converter = iconv_open("UTF-8", encoding);
    source->converting = (intptr_t)source->converter != -1;
    if (source->converting) return SLG_OK;
    return slg_fail(err, SLG_EOPTION, "the encoding '%s' is unknown; `iconv -l` lists them",
                    encoding);
}

static void skip_byte_order_mark(slg_source *source)
{
    if (slg_starts_with(slg_span_in(&source->ahead), SLG_BYTE_ORDER_MARK))
        slg_buffer_consume(&source->ahead, strlen(SLG_BYTE_ORDER_MARK));
}

slg_status slg_source_open(slg_source *source, const char *path, const slg_reader *reader,
                           slg_error *err)
{
    const bool standard = strcmp(path, "-") == 0;
    *source = (slg_source){.reader = reader};
    const size_t excess = strlen(path) - slg_min(strlen(path), 200);
    (void)snprintf(source->name, sizeof source->name, "%s%s", excess ? "..." : "",
                   standard ? "standard input" : path + excess);
    source->fd =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat about;
    if (source->fd < 0 || fstat(source->fd, &about) != 0)
        return slg_fail(err, SLG_EIO, "cannot open %s: %m", source->name);
    if (S_ISREG(about.st_mode) && lseek(source->fd, 0, SEEK_CUR) == 0) source->size = about.st_size;

    SLG_TRY(start_inflating(source, err));
    SLG_TRY(start_converting(source, err));
    SLG_TRY(slg_source_peek(source, STEP, err));
    skip_byte_order_mark(source);
    return SLG_OK;
}

void slg_source_close(slg_source *source)
{
    if (!source->reader) return;
    if (source->fd >= 0) (void)close(source->fd);
    if (source->gzip) (void)inflateEnd(&source->inflater);
    if (source->converting) (void)iconv_close(source->converter);
    slg_buffer_free(&source->stored);
    slg_buffer_free(&source->unconverted);
    slg_buffer_free(&source->ahead);
    source->reader = NULL;
}

/* Where the first line of a rank's share starts, or -1. */
static int64_t share_start(const slg_source *source, int rank)
{
    int64_t at = (int64_t)((double)source->size * rank / source->reader->ranks.size);
    for (char block[4096]; at < source->size; at += sizeof block) {
        const ssize_t got = pread(source->fd, block, sizeof block, at);
        if (got < 0) return -1;
        const char *newline = memchr(block, '\n', got);
        if (newline) return at + (newline - block) + 1;
    }
    return source->size;
}

slg_status slg_source_share(slg_source *source, slg_error *err)
{
    const int rank = source->reader->ranks.rank;
    const int64_t begin = rank > 0 ? share_start(source, rank) : 0,
                  end = share_start(source, rank + 1);
    if (begin < 0 || end < 0 || lseek(source->fd, begin, SEEK_SET) < 0)
        return slg_fail(err, SLG_EIO, "cannot read %s: %m", source->name);
    source->first = source->position = begin;
    source->size = end;
    source->ahead.size = 0;
    source->ended = false;
    const size_t length = strlen(source->name);
    if (rank > 0) /* its lines are counted from there */
        (void)snprintf(source->name + length, sizeof source->name - length, " after byte %lld",
                       (long long)begin);
    SLG_TRY(slg_source_peek(source, STEP, err));
    if (rank == 0) skip_byte_order_mark(source);
    return SLG_OK;
}
