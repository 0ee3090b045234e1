/* A .npy file, as columns and as a matrix that is its own file of labels. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = file_of(bytes, size);
    exercise_reading(path, (const char *[]){"format", "npy", "target", "1", NULL});
    exercise_reading(path, (const char *[]){"format", "npy", "labels", path, NULL});
    return 0;
}
