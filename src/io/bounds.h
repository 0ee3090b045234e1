/* The limits that docs/files.md states. */
#ifndef SLG_IO_BOUNDS_H
#define SLG_IO_BOUNDS_H

#include "model/classes.h" /* SLG_MAX_CLASSES */

enum {
    SLG_MAX_LINE = 32 << 20, /* bytes */
    SLG_MAX_COLUMNS = 1000000,
    SLG_MAX_LEVELS = 500000,
    SLG_MAX_FEATURE_INDEX = 250000000
};

#endif
