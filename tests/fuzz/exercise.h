/* What the fuzz targets share. A finding is a crash, a leak, or a failure with no message. */
#ifndef SLG_TESTS_EXERCISE_H
#define SLG_TESTS_EXERCISE_H

#include <softlogit_io.h>
#include <stdbool.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

extern slg_error error;
/* Whether a call that was given &error succeeded. */
bool succeeds(slg_status status);

/* The path of a file in memory that holds these bytes, until the next call. */
const char *file_of(const void *bytes, size_t size);

/* Reads the file to learn from and then, like itself, to test on and to predict. `settings` is
 * names and values in turn, up to a NULL. */
void exercise_reading(const char *path, const char *const *settings);
/* Reads the file like a model or a design. */
void exercise_like(const char *path, const slg_reader *reader, const slg_report *like);

#endif
