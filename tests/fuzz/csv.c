/* Delimited text. The size of the input picks the settings. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const settings[][9] = {
        {NULL},
        {"target", "1", "keep", "2,1", NULL},
        {"missing", "drop", "coding", "treatment", "categorical", "1", "case", "fold", NULL},
        {"separator", "space", "header", "no", "skip", "1", "na", "0", NULL},
        {"encoding", "latin1", "decimal", "comma", "header", "yes", "positive", "1", NULL},
        {"weight", "1", "offset", "2", "missing", "drop", NULL},
        {"trials", "1", "features", "2", NULL},
        {"probabilities", "1,2", "case", "keep", NULL},
    };
    exercise_reading(file_of(bytes, size), settings[size % (sizeof settings / sizeof *settings)]);
    return 0;
}
