/* Times each kernel on one thread, on a tile that is in cache: our products beside CBLAS's and
 * beside a large dgemm, and the loss beside its exponentials. SOFTLOGIT_ISA picks the variant. */
#include "machine.h"

#include "core/arena.h"
#include "core/numbers.h"
#include "core/parallel.h"
#include "kernels/loss.h"
#include "kernels/product.h"

#include <math.h>

enum { ROWS = 256, MOST = 1024 + SLG_PAD };

typedef struct buffers {
    double *X, *in, *out;
    int32_t *labels;
} buffers;

typedef enum operation { PASS, GRAM } operation;

static double gigaflops(const slg_product_table *table, operation what, const buffers *b,
                        size_t cols, size_t lines)
{
    const slg_tile X = {b->X, ROWS, cols, slg_round_up(cols, SLG_PAD) | SLG_PAD, false, 0, NULL};
    const slg_panel W = {b->in, lines, X.stride}, S = {b->out, lines, ROWS + SLG_PAD};
    const double flops = ROWS * (double)cols * (what == GRAM ? (double)cols : 4 * (double)lines);
    const int calls = 1 + (int)(2e8 / flops);
    double best = INFINITY;
    for (int repeat = 0; repeat < 3; repeat++) {
        const double start = slg_now();
        for (int call = 0; call < calls; call++) {
            if (what == GRAM) table->gram(&X, W);
            if (what == PASS) table->scores(&X, W, S), table->gradient(&X, S, W);
        }
        best = fmin(best, slg_now() - start);
    }
    return flops * calls / best / 1e9;
}

static void compare(operation what, const buffers *b, size_t cols, size_t lines)
{
    printf("| %s | %zu | %zu |", what == GRAM ? "Gram matrix" : "scores and gradient", cols, lines);
    for (slg_type type = SLG_F64; type <= SLG_F32; type++)
        printf(" %.0f | %.0f |",
               gigaflops(slg_product_kernels(slg_best_isa(), type), what, b, cols, lines),
               gigaflops(slg_cblas_kernels(slg_best_isa(), type), what, b, cols, lines));
    puts("");
}

static double nanoseconds_a_score(slg_type type, const buffers *b, size_t q)
{
    const slg_loss_table *table = slg_loss_kernels(slg_best_isa(), type);
    const slg_rows rows = {.count = ROWS, .labels = b->labels, .curvature = b->in};
    const size_t calls = 10000 / q;
    const double start = slg_now();
    for (size_t call = 0; call < calls; call++)
        (void)table->residuals(&rows, (slg_panel){b->out, q, ROWS + SLG_PAD});
    return 1e9 * (slg_now() - start) / (double)(calls * q * ROWS);
}

int main(void)
{
    slg_scope scope;
    slg_enter(&scope, 1);
    slg_arena arena = {0};
    slg_error err;
    const buffers b = {SLG_TAKE(&arena, double, ROWS *MOST), SLG_TAKE(&arena, double, MOST *MOST),
                       SLG_TAKE(&arena, double, MOST *MOST), SLG_TAKE(&arena, int32_t, ROWS)};
    require(slg_arena_check(&arena, &err), &err);
    for (size_t i = 0; i < (size_t)ROWS * MOST; i++)
        ((volatile double *)b.X)[i] = 0; /* real pages */
    const machine m = measure_machine(1);
    printf("%s: dgemm %.0f GFLOP/s; exp %.2f ns\n\n", slg_isa_name(slg_best_isa()), m.flops / 1e9,
           1e9 / m.exponentials);

    puts("| GFLOP/s | Columns | Lines | float64 own | CBLAS | float32 own | CBLAS "
         "|\n|---|---|---|---|---|---|---|");
    static const size_t lines[] = {1, 10, 32, 100, 256, 1000}, cols[] = {32, 512},
                        orders[] = {16, 64, 128, 256, 512, 1024};
    for (size_t c = 0; c < sizeof cols / sizeof *cols; c++)
        for (size_t l = 0; l < sizeof lines / sizeof *lines; l++)
            compare(PASS, &b, cols[c], lines[l]);
    for (size_t o = 0; o < sizeof orders / sizeof *orders; o++)
        compare(GRAM, &b, orders[o], orders[o]);

    puts("\n| Loss and residuals, ns a score | float64 | float32 |\n|---|---|---|");
    for (size_t q = 1; q <= 100; q *= 10)
        printf("| %zu a row | %.2f | %.2f |\n", q, nanoseconds_a_score(SLG_F64, &b, q),
               nanoseconds_a_score(SLG_F32, &b, q));
    slg_arena_free(&arena);
    slg_leave(&scope);
    return 0;
}
