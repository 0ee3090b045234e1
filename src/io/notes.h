/* Telling the user what was read and assumed. */
#ifndef SLG_IO_NOTES_H
#define SLG_IO_NOTES_H

#include "io/matrix.h"

/* Adds a sentence. A failure sticks in `notes`. */
__attribute__((format(printf, 2, 3))) void slg_note(slg_dictionary *notes, const char *format, ...);

/* Sets the entries of slg_design_report that describe the reading. */
slg_status slg_describe_reading(const slg_table *table, const slg_encoding *encoding,
                                const slg_unseen *unseen, slg_report *report, slg_error *err);

#endif
