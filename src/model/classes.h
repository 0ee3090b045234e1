/* The classes of some data, and the class of each row. */
#ifndef SLG_MODEL_CLASSES_H
#define SLG_MODEL_CLASSES_H

#include "core/ranks.h"
#include "data/data.h"

enum { SLG_MAX_CLASSES = 65536 };

typedef struct slg_classes {
    slg_array list; /* a vector: increasing numbers, or the data's texts */
    size_t count;
    int32_t *of_row; /* padded; for probability targets, the likeliest class */
    double *rows;    /* in each class, on all ranks */
} slg_classes;

/* From the labels or targets, and the class list if the data has one. */
slg_status slg_classes_find(slg_classes *classes, const slg_data *data, int threads,
                            const slg_ranks *ranks, slg_arena *arena, slg_error *err);

/* The probability that the targets give class k in row i of the view. */
double slg_target_at(const slg_data *data, size_t i, size_t k);

typedef struct slg_class_name {
    char text[80];
} slg_class_name;

/* For messages. */
slg_class_name slg_classes_name(const slg_classes *classes, size_t k);
/* The class that text[0..length) names, or -1. */
int64_t slg_classes_look_up(const slg_classes *classes, const char *text, size_t length);

#endif
