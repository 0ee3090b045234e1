/* LIBSVM text, with the format guessed or given. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const settings[][7] = {
        {NULL},
        {"format", "libsvm", NULL},
        {"format", "libsvm", "index_base", "0", "positive", "1", NULL},
    };
    exercise_reading(file_of(bytes, size), settings[size % (sizeof settings / sizeof *settings)]);
    return 0;
}
