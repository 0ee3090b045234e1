/* The input as the value of every option, and of one setting of a reader that is then used. */
#include "exercise.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char rows[] = "a,b=c,y\n1,red,no\n2,blue,yes\n1,red,yes\n";
    char *text = strndup((const char *)bytes, size);
    slg_options *options = NULL;
    if (text && succeeds(slg_options_create(&options, &error))) {
        for (int64_t i = 0; slg_option_at(i); i++)
            (void)succeeds(slg_options_set(options, slg_option_at(i)->name, text, &error));
        (void)succeeds(slg_options_set(options, text, "1", &error));
        /* These two would open whatever file, or load whatever converter, the input names. */
        const slg_option_info *setting =
            size > 0 ? slg_reader_option_at(bytes[size - 1] % 32) : NULL;
        if (setting && strcmp(setting->name, "labels") != 0 &&
            strcmp(setting->name, "encoding") != 0)
            exercise_reading(file_of(rows, sizeof rows - 1),
                             (const char *[]){setting->name, text, NULL});
    }
    slg_options_free(options);
    free(text);
    return 0;
}
