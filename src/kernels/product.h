/* The matrix products on a dense tile. */
#ifndef SLG_KERNELS_PRODUCT_H
#define SLG_KERNELS_PRODUCT_H

#include "kernels/tile.h"

typedef void (*slg_tile_product)(const slg_tile *X, slg_panel in, slg_panel out);

typedef struct slg_product_table {
    slg_tile_product scores;                      /* out_ki += sum_j in_kj x_ij */
    slg_tile_product gradient;                    /* out_kj += sum_i in_ki x_ij */
    void (*gram)(const slg_tile *X, slg_panel G); /* G_jl += sum_i x_ij x_il, at least for l >= j */
    bool takes_lists; /* whether the tile of `scores` and `gradient` may have a row_list */
} slg_product_table;

/* Register-blocked, straight on the tile. They need no slg_enter. */
SLG_KERNEL_FAMILY(slg_product_table, product)
/* CBLAS, which first packs its operands: that pays only if each is then used many times. */
SLG_KERNEL_FAMILY(slg_product_table, cblas)
/* `scores` and `gradient`: in double on a tile of float32, and in float32 on a tile of the values
 * of an slg_packed. */
SLG_KERNEL_FAMILY(slg_product_table, narrow)

/* Whether the first of those beats gathering a tile of doubles, for this many lines. */
static inline bool slg_widening_pays(size_t lines) { return lines <= 12; }

/* The faster of the first two, as measured by bench/kernels: for products with this many lines, and
 * for a Gram matrix of this order. */
const slg_product_table *slg_fastest_products(slg_type precision, size_t lines);
const slg_product_table *slg_fastest_gram(slg_type precision, size_t order);

#endif
