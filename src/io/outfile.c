/* Files that appear whole or not at all: written beside the target, synced, then renamed. */
#include "io/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <softlogit_io.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct slg_outfile {
    FILE *stream;
    bool direct;                   /* a device or a pipe */
    char path[PATH_MAX];           /* with symbolic links followed */
    char temporary[PATH_MAX + 64]; /* its name until the rename; empty while it has none */
};

static slg_status cannot_write(const char *path, slg_error *err)
{
    return slg_fail(err, SLG_EIO, "cannot write %.300s: %m", path);
}

static void folder_of(const char *path, char folder[PATH_MAX])
{
    char copy[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", path);
    (void)snprintf(folder, PATH_MAX, "%s", dirname(copy));
}

/* Gives the nameless file `fd` a temporary name or, if fd is -1, creates a file under one. */
static int take_temporary_name(slg_outfile *file, int fd)
{
    char folder[PATH_MAX], link[32];
    folder_of(file->path, folder);
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    for (int attempt = 0; attempt < 1000; attempt++) {
        (void)snprintf(file->temporary, sizeof file->temporary, "%s/.softlogit-%d-%d", folder,
                       (int)getpid(), attempt);
        const int result =
            fd < 0 ? open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                   : linkat(AT_FDCWD, link, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW);
        if (result >= 0) return result;
        if (errno != EEXIST) break;
    }
    file->temporary[0] = '\0';
    return -1;
}

/* A nameless file leaves nothing behind after a kill, but not every file system has them. */
static int open_temporary(slg_outfile *file)
{
    char folder[PATH_MAX];
    folder_of(file->path, folder);
    const bool linkable = access("/proc/self/fd", X_OK) == 0;
    const int fd = linkable ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
    return fd >= 0 ? fd : take_temporary_name(file, -1);
}

static int open_descriptor(slg_outfile *file, const char *path)
{
    (void)snprintf(file->path, sizeof file->path, "%s", path);
    struct stat old;
    const bool standard = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    const bool exists = !standard && stat(path, &old) == 0;
    file->direct = standard || (exists && !S_ISREG(old.st_mode));
    if (standard) return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (file->direct) return open(path, O_WRONLY | O_CLOEXEC);
    if (!exists) return errno == ENOENT && *path ? open_temporary(file) : -1;

    if (access(path, W_OK) != 0 || !realpath(path, file->path)) return -1;
    const int fd = open_temporary(file);
    if (fd >= 0) (void)fchmod(fd, old.st_mode & 0777);
    return fd;
}

slg_status slg_outfile_open(const char *path, slg_outfile **out, slg_error *err)
{
    if (out) *out = NULL;
    if (!path || !out) return slg_fail(err, SLG_EINVAL, "path and out must not be NULL");
    slg_outfile *file = calloc(1, sizeof *file);
    if (!file) return slg_out_of_memory(err);
    const int fd = open_descriptor(file, path);
    file->stream = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (file->stream) {
        *out = file;
        return SLG_OK;
    }
    const slg_status status = fd < 0 ? cannot_write(path, err) : slg_out_of_memory(err);
    if (fd >= 0) (void)close(fd);
    slg_outfile_free(file);
    return status;
}

FILE *slg_outfile_stream(const slg_outfile *file) { return file ? file->stream : NULL; }

slg_status slg_outfile_commit(slg_outfile *file, slg_error *err)
{
    if (!file || !file->stream) return slg_fail(err, SLG_EINVAL, "the file is not open");
    if (fflush(file->stream) != 0 || ferror(file->stream)) return cannot_write(file->path, err);
    const int fd = fileno(file->stream);
    if (!file->direct && (fsync(fd) != 0 || (!*file->temporary && take_temporary_name(file, fd))))
        return cannot_write(file->path, err);
    const int closed = fclose(file->stream);
    file->stream = NULL;
    if (closed != 0 || (!file->direct && rename(file->temporary, file->path) != 0))
        return cannot_write(file->path, err);
    file->temporary[0] = '\0';
    return SLG_OK;
}

void slg_outfile_free(slg_outfile *file)
{
    if (!file) return;
    if (file->stream) (void)fclose(file->stream);
    if (*file->temporary) (void)unlink(file->temporary);
    free(file);
}
