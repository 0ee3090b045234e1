/* The model file, and the encoding inside it. */
#include "exercise.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char rows[] = "size,colour,y\n1,red,no\n,mauve,yes\n";
    slg_model *model = NULL;
    if (!succeeds(slg_model_load(file_of(bytes, size), &model, &error))) return 0;
    if (!succeeds(slg_model_save(model, "/dev/null", &error))) abort();
    exercise_like(file_of(rows, sizeof rows - 1), NULL, slg_model_report(model));
    slg_model_free(model);
    return 0;
}
