/* The settings as the library reads them. reader.c defines them. */
#ifndef SLG_IO_READER_H
#define SLG_IO_READER_H

#include "core/ranks.h"
#include "io/dictionary.h"
#include "io/text.h"

#include <softlogit_io.h>

/* The values of the choices, in the order of their words in the table. */
typedef enum slg_format { SLG_ANY_FORMAT, SLG_DELIMITED, SLG_LIBSVM, SLG_NPY } slg_format;
enum { SLG_AUTO, SLG_YES, SLG_NO };
enum { SLG_POINT = 1, SLG_COMMA };
enum { SLG_FROM_0 = 1, SLG_FROM_1 };
enum { SLG_CASE_FOLD = 1, SLG_CASE_KEEP };
enum { SLG_MISSING_FILL, SLG_MISSING_DROP, SLG_MISSING_ERROR };
enum { SLG_CODING_FULL, SLG_CODING_TREATMENT };
#define SLG_CASE_CHOICES "auto|fold|keep"
#define SLG_MISSING_CHOICES "fill|drop|error"

/* What a column is for. */
typedef enum slg_role {
    SLG_FEATURE,
    SLG_TARGET,
    SLG_PROBABILITY,
    SLG_TRIALS,
    SLG_WEIGHT,
    SLG_OFFSET,
    SLG_FOLD, /* the one role that a model does not remember */
    SLG_UNUSED,
    SLG_ROLE_COUNT = SLG_UNUSED
} slg_role;

/* The setting that gives columns this role. */
const char *slg_role_name(slg_role role);

/* A text is a dictionary with one member, or with none until it is given. */
struct slg_reader {
    int format, header, decimal, index_base, letter_case, missing, coding;
    char separator; /* 0 to guess it */
    int64_t skip;   /* -1 to guess it */
    slg_dictionary encoding, na, labels, positive, drop, categorical, reference, keep;
    slg_dictionary columns[SLG_ROLE_COUNT];

    int threads;
    slg_reading_fn progress;
    void *progress_context;
    slg_ranks ranks;
};

const slg_reader *slg_reader_or_defaults(const slg_reader *reader);

/* The first member, or NULL. */
static inline const char *slg_setting(const slg_dictionary *setting)
{
    return setting->count > 0 ? slg_dictionary_text(setting, 0) : NULL;
}

/* The position of `word` among choices separated by '|', or -1; and the reverse. */
int slg_choice_number(const char *choices, const char *word);
slg_span slg_choice_word(const char *choices, int number);

/* Whether a trimmed cell stands for no value. */
bool slg_is_missing_word(const slg_reader *reader, slg_span cell);
/* Whether "na" lists this number, in any spelling. */
bool slg_is_missing_number(const slg_reader *reader, double value);

#endif
