#include "core/memory.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Infinity where the file is absent or says "max". */
static double read_limit(const char *path)
{
    char text[32] = "";
    FILE *file = fopen(path, "re");
    if (!file) return INFINITY;
    const unsigned long long bytes = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    (void)fclose(file);
    return bytes > 0 ? (double)bytes : INFINITY;
}

/* Shortens `group` on its way up to the root. */
static double least_limit(const char *mount, const char *hierarchy, char *group, const char *name)
{
    double least = INFINITY;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s%s%s/%s", mount, hierarchy, group, name) < PATH_MAX)
            least = fmin(least, read_limit(path));
    }
    return least;
}

double slg_cgroup_limit(const char *membership, const char *mount)
{
    FILE *file = fopen(membership, "re");
    if (!file) return INFINITY;
    double least = INFINITY;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) { /* ID:CONTROLLERS:GROUP */
        char *version1 = strstr(line, ":memory:/");
        if (strncmp(line, "0::/", 4) == 0)
            least = fmin(least, least_limit(mount, "", strchr(line, '/'), "memory.max"));
        else if (version1)
            least = fmin(least, least_limit(mount, "/memory", strchr(version1, '/'),
                                            "memory.limit_in_bytes"));
    }
    (void)fclose(file);
    return least;
}

static double size;

static void measure(void)
{
    size = fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE),
                slg_cgroup_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
}

double slg_memory_size(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, measure);
    return size;
}
