/* Rank 0 sends a number for each thing that must agree, and the others compare. */
#include "model/accord.h"

#include "core/blas.h"
#include "core/random.h"
#include "data/data.h"
#include "kernels/isa.h"
#include "model/model.h"

#include <string.h>

enum { COLUMNS, STORAGE, TARGETS, CLASSES, START, PROCESSOR, FIRST_OPTION };
enum { MOST_ITEMS = FIRST_OPTION + 64 };

static uint64_t mix(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) hash = slg_hash(hash, ((const unsigned char *)bytes)[i]);
    return hash;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    return text ? mix(hash, text, strlen(text) + 1) : hash;
}

static uint64_t mix_numbers(uint64_t hash, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        hash = slg_hash(hash, bits);
    }
    return hash;
}

/* As many bits as a double holds exactly. */
static double digest(uint64_t hash) { return (double)(hash >> 11); }

static uint64_t hash_option(const slg_options *options, size_t row)
{
    const slg_option_spec *spec = &slg_option_table[row];
    const void *field = (const char *)options + spec->offset;
    const slg_list *list = field;
    const slg_class_weight *weights = field;
    const uint64_t given = options->given >> row & 1; /* some defaults go by the data */
    if (field == &options->threads) return 0;
    switch (spec->kind) {
    case SLG_OPTION_NUMBER: return mix_numbers(given, field, 1);
    case SLG_OPTION_INTEGER: return mix(given, field, sizeof(int64_t));
    case SLG_OPTION_FLAG: return mix(given, field, sizeof(bool));
    case SLG_OPTION_CHOICE: return mix(given, field, sizeof(int));
    case SLG_OPTION_LIST: return mix_numbers(given, list->values, list->count);
    default:
        return mix_text(mix_numbers(given, weights->list.values, weights->list.count),
                        weights->text);
    }
}

static uint64_t hash_classes(slg_array classes)
{
    uint64_t hash = 0;
    for (int64_t k = 0; classes.ptr && k < classes.rows; k++)
        hash = classes.type == SLG_TEXT
                   ? mix_text(hash, ((const char *const *)classes.ptr)[k * classes.row_stride])
                   : mix_numbers(hash, &(double){slg_at(classes, k, 0)}, 1);
    return hash;
}

static uint64_t hash_start(const slg_model *start)
{
    if (!start) return 0;
    return mix_numbers(mix_numbers(1, start->coef, start->lines * start->features),
                       start->intercept, start->lines);
}

static void describe(const slg_data *data, const slg_options *options, double *items)
{
    const slg_array targets = data->fields[SLG_TARGETS];
    items[COLUMNS] = (double)data->cols;
    items[STORAGE] = data->sparse;
    items[TARGETS] = targets.ptr ? (double)targets.cols : 0;
    items[CLASSES] = digest(hash_classes(data->fields[SLG_CLASSES]));
    items[START] = digest(hash_start(options->start));
    /* Other kernels round differently, so that their ranks would stop at different iterations. */
    items[PROCESSOR] = digest(mix_text(slg_best_isa(), slg_blas_kernel()));
    for (size_t row = 0; row < slg_option_count; row++)
        items[FIRST_OPTION + row] = digest(hash_option(options, row));
}

static slg_status compare(const double *own, const double *first, slg_error *err)
{
    static const char *const complaints[] = {
        [STORAGE] = "X must be dense on every rank, or sparse on every rank",
        [TARGETS] = "every rank must have labels, or else targets of the same width",
        [CLASSES] = "the list of classes differs from that of rank 0",
        [START] = "the starting model differs from that of rank 0",
        [PROCESSOR] = ("the instruction set or the BLAS kernel differs from that of rank 0; give "
                       "every rank the same SOFTLOGIT_ISA and OPENBLAS_CORETYPE")};
    if (own[COLUMNS] != first[COLUMNS])
        return slg_fail(err, SLG_EINVAL, "X has %.0f columns, but on rank 0 it has %.0f",
                        own[COLUMNS], first[COLUMNS]);
    for (size_t item = STORAGE; item < FIRST_OPTION; item++)
        if (own[item] != first[item]) return slg_fail(err, SLG_EINVAL, "%s", complaints[item]);
    for (size_t row = 0; row < slg_option_count; row++)
        if (own[FIRST_OPTION + row] != first[FIRST_OPTION + row])
            return slg_fail(err, SLG_EOPTION,
                            "the option %s differs from that of rank 0; set it alike on every rank",
                            slg_option_table[row].info.name);
    return SLG_OK;
}

slg_status slg_check_accord(const slg_data *data, const slg_options *options, slg_error *err)
{
    const slg_ranks *ranks = &options->ranks;
    if (!slg_distributed(ranks)) return SLG_OK;
    double own[MOST_ITEMS] = {0}, first[MOST_ITEMS] = {0};
    if (data) describe(data, options, own);
    if (ranks->rank == 0) memcpy(first, own, sizeof own);
    SLG_TRY(slg_ranks_sum(ranks, first, MOST_ITEMS, err));

    /* With a wrong rank number, the ranks could not even agree on a failure. */
    double census[] = {1, ranks->rank, ranks->rank < 0 || ranks->rank >= ranks->size};
    SLG_TRY(slg_ranks_sum(ranks, census, 3, err));
    if (census[0] != ranks->size || 2 * census[1] != census[0] * (census[0] - 1) || census[2] > 0)
        return slg_fail(err, SLG_EINVAL, "%.0f ranks take part, but are not numbered 0 to %d",
                        census[0], ranks->size - 1);
    return slg_ranks_agree(
        ranks, data ? compare(own, first, err) : slg_fail(err, SLG_EINVAL, "an argument is NULL"),
        err);
}
