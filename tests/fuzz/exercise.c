#include "exercise.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

slg_error error;

bool succeeds(slg_status status)
{
    if (status != SLG_OK && !*error.message) abort();
    *error.message = '\0';
    return status == SLG_OK;
}

const char *file_of(const void *bytes, size_t size)
{
    static int fd = -1;
    static char path[32];
    if (fd < 0) fd = memfd_create("input", 0);
    if (ftruncate(fd, 0) != 0 || pwrite(fd, bytes, size, 0) != (ssize_t)size) abort();
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

static void encode(const char *path, const slg_reader *reader, const slg_report *like,
                   slg_table **table, slg_design **design)
{
    if (succeeds(slg_table_read(path, reader, like, table, &error)))
        (void)succeeds(slg_table_encode(*table, (slg_array){0}, (slg_array){0}, design, &error));
}

void exercise_like(const char *path, const slg_reader *reader, const slg_report *like)
{
    slg_table *table = NULL;
    slg_design *design = NULL;
    encode(path, reader, like, &table, &design);
    slg_design_free(design);
    slg_table_free(table);

    slg_stream *stream = NULL;
    const slg_batch *batch = NULL;
    bool more = succeeds(slg_stream_open(path, reader, like, &stream, &error));
    while (more) more = succeeds(slg_stream_next(stream, &batch, &error)) && batch->rows > 0;
    slg_stream_free(stream);
}

void exercise_reading(const char *path, const char *const *settings)
{
    slg_reader *reader = NULL;
    slg_table *table = NULL;
    slg_design *design = NULL;
    if (!succeeds(slg_reader_create(&reader, &error))) return;
    slg_reader_set_threads(reader, 1);
    for (; *settings; settings += 2)
        (void)succeeds(slg_reader_set(reader, settings[0], settings[1], &error));
    encode(path, reader, NULL, &table, &design);
    if (design) exercise_like(path, reader, slg_design_report(design));
    slg_design_free(design);
    slg_table_free(table);
    slg_reader_free(reader);
}
