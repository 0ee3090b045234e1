/* The iris flowers (Anderson; Fisher 1936), as plain arrays. */
#ifndef SOFTLOGIT_EXAMPLES_IRIS_H
#define SOFTLOGIT_EXAMPLES_IRIS_H

#include <softlogit.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FLOWERS = 150, SPECIES = 3 };
enum { SEPAL_LENGTH, SEPAL_WIDTH, PETAL_LENGTH, PETAL_WIDTH, MEASUREMENTS };

static const char *const species_names[SPECIES] = {"setosa", "versicolor", "virginica"};

typedef struct iris {
    double cm[FLOWERS][MEASUREMENTS];
    int32_t species[FLOWERS], is_virginica[FLOWERS];
} iris;

/* False unless the file has a header and 150 flowers. */
static inline bool read_iris(const char *path, iris *flowers)
{
    FILE *file = fopen(path, "r");
    if (!file) return false;
    char line[128];
    bool whole = fgets(line, sizeof line, file);
    for (int i = 0; whole && i < FLOWERS; i++) {
        char *at = fgets(line, sizeof line, file);
        for (int j = 0; at && j < MEASUREMENTS; j++) {
            flowers->cm[i][j] = strtod(at, &at);
            at = *at == ',' ? at + 1 : NULL;
        }
        int32_t k = 0;
        while (at && k < SPECIES && !strstr(at, species_names[k])) k++;
        flowers->species[i] = k;
        flowers->is_virginica[i] = k == 2;
        whole = at && k < SPECIES;
    }
    (void)fclose(file);
    return whole;
}

/* The measurements from `first` on. Strides pick the columns, so nothing is copied. */
static inline slg_array measurements_from(const iris *flowers, int first)
{
    return (slg_array){&flowers->cm[0][first],     SLG_F64,        FLOWERS, MEASUREMENTS - first,
                       .row_stride = MEASUREMENTS, .col_stride = 1};
}

#endif
