/* Dates and amounts: words that must not be taken for levels without the user's say. */
#ifndef SLG_IO_QUANTITY_H
#define SLG_IO_QUANTITY_H

#include "io/dictionary.h"

typedef struct slg_quantities {
    size_t uses, examined; /* cells that are dates or amounts, among those looked at */
    size_t first;          /* the first such word */
} slg_quantities;

/* Looks at the first words, leaving out those that are numbers with this decimal mark. */
slg_status slg_find_quantities(const slg_dictionary *words, const size_t *uses, char decimal,
                               slg_quantities *found, slg_error *err);

#endif
