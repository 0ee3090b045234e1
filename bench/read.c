/* Times the reading and encoding of a data file: read FILE [SETTING=VALUE ...].
 * Prints seconds, rows, terms and the peak resident size in bytes. read --model FILE prints the
 * seconds to load a model and to save it again. read.py compares both with peers. */
#include <softlogit_io.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now(void)
{
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* getrusage would count the memory of the process that started this one. */
static long peak_bytes(void)
{
    char line[256];
    long kilobytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0) kilobytes = strtol(line + 6, NULL, 10);
    if (status) (void)fclose(status);
    return kilobytes * 1024;
}

static int time_model(const char *path)
{
    slg_error err;
    slg_model *model = NULL;
    const double start = now();
    slg_status status = slg_model_load(path, &model, &err);
    const double loaded = now();
    if (status == SLG_OK) status = slg_model_save(model, path, &err);
    if (status == SLG_OK) printf("%.6f %.6f\n", loaded - start, now() - loaded);
    else (void)fprintf(stderr, "%s\n", err.message);
    slg_model_free(model);
    return status != SLG_OK;
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "--model") == 0) return time_model(argv[2]);
    slg_error err = {"usage: read FILE [SETTING=VALUE ...], or read --model FILE"};
    slg_reader *reader = NULL;
    slg_table *table = NULL;
    slg_design *design = NULL;
    slg_status status = argc < 2 ? SLG_EINVAL : slg_reader_create(&reader, &err);
    for (int i = 2; status == SLG_OK && i < argc; i++) {
        const char *name = strsep(&argv[i], "=");
        status = slg_reader_set(reader, name, argv[i], &err);
    }
    const double start = now();
    if (status == SLG_OK) status = slg_table_read(argv[1], reader, NULL, &table, &err);
    if (status == SLG_OK)
        status = slg_table_encode(table, (slg_array){0}, (slg_array){0}, &design, &err);
    const double seconds = now() - start;

    if (status != SLG_OK) (void)fprintf(stderr, "%s\n", err.message);
    else
        printf("%.4f %lld %lld %ld\n", seconds, (long long)slg_table_rows(table),
               (long long)slg_data_cols(slg_design_data(design)), peak_bytes());
    slg_design_free(design);
    slg_table_free(table);
    slg_reader_free(reader);
    return status != SLG_OK;
}
