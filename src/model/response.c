#include "model/response.h"

#include "core/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static double *take_strips(const slg_data *data, size_t q, slg_arena *arena)
{
    return SLG_TAKE(arena, double, slg_round_up(data->rows, SLG_PAD) * q);
}

slg_status slg_read_weights(const slg_data *data, slg_arena *arena, double **weights,
                            slg_error *err)
{
    const slg_array given = data->fields[SLG_WEIGHTS];
    *weights = given.ptr ? take_strips(data, 1, arena) : NULL;
    SLG_TRY(slg_arena_check(arena, err));
    for (size_t i = 0; *weights && i < data->rows; i++) {
        const double s = (*weights)[i] = slg_at(given, slg_data_row(data, i), 0);
        if (!(s >= 0 && s <= SLG_LARGEST_VALUE))
            return slg_fail(err, SLG_EINVAL,
                            "the weight at row %" PRId64
                            " is %g; weights must be finite and not negative",
                            slg_data_row(data, i), s);
    }
    return SLG_OK;
}

/* ---- Class weights ---- */

static slg_status sum_by_class(slg_response *response, const slg_data *data, const double *weights,
                               const slg_ranks *ranks, slg_error *err)
{
    const slg_classes *classes = &response->classes;
    const bool soft = data->fields[SLG_TARGETS].ptr;
    if (!soft && !weights && !slg_distributed(ranks)) {
        memcpy(response->totals, classes->rows, classes->count * sizeof *response->totals);
        return SLG_OK;
    }
    for (size_t i = 0; i < data->rows; i++) {
        const double s = weights ? weights[i] : 1;
        if (!soft) response->totals[classes->of_row[i]] += s;
        for (size_t k = 0; soft && k < classes->count; k++)
            response->totals[k] += s * slg_target_at(data, i, k);
    }
    return slg_ranks_sum(ranks, response->totals, classes->count, err);
}

/* LABEL=WEIGHT,... where a label may itself hold commas or equals signs. */
static slg_status read_class_weights(slg_response *response, const char *text, slg_error *err)
{
    const slg_classes *classes = &response->classes;
    for (const char *equals = strchr(text, '='); *text; equals = strchr(equals + 1, '=')) {
        if (!equals)
            return slg_fail(err, SLG_EOPTION, "class_weight has '%s' where LABEL=WEIGHT should be",
                            text);
        const size_t length = strcspn(equals + 1, ",");
        double weight = 0;
        if (!slg_parse_number(equals + 1, length, &weight)) continue;
        text += strspn(text, " ");
        size_t label_length = equals - text;
        while (label_length > 0 && text[label_length - 1] == ' ') label_length--;
        const int64_t k = slg_classes_look_up(classes, text, label_length);
        if (k < 0)
            return slg_fail(
                err, SLG_EOPTION,
                "class_weight names '%.*s', which is not a class; the classes are %s, %s%s",
                (int)label_length, text, slg_classes_name(classes, 0).text,
                slg_classes_name(classes, classes->count > 1).text,
                classes->count > 2 ? ", ..." : "");
        if (weight < 0 || weight > SLG_LARGEST_VALUE)
            return slg_fail(err, SLG_EOPTION,
                            "class_weight gives '%.*s' %g; it must be finite and not negative",
                            (int)label_length, text, weight);
        response->class_weights[k] = weight;
        text = equals + 1 + length + (equals[1 + length] == ',');
    }
    return SLG_OK;
}

static slg_status balance_classes(slg_response *response, slg_error *err)
{
    const slg_classes *classes = &response->classes;
    double total = 0, present = 0;
    for (size_t k = 0; k < classes->count; k++) {
        total += response->totals[k];
        present += response->totals[k] > 0;
    }
    for (size_t k = 0; k < classes->count; k++) {
        if (response->totals[k] == 0 && classes->rows[k] > 0)
            return slg_fail(err, SLG_EINVAL,
                            "class_weight is balanced, but the rows of class %s have no weight",
                            slg_classes_name(classes, k).text);
        if (response->totals[k] > 0)
            response->class_weights[k] = total / (present * response->totals[k]);
    }
    return SLG_OK;
}

static slg_status choose_class_weights(slg_response *response, const slg_class_weight *option,
                                       slg_error *err)
{
    const size_t K = response->classes.count;
    if (option->list.values && option->list.count != K)
        return slg_fail(err, SLG_EOPTION, "class_weight has %zu weights for %zu classes",
                        option->list.count, K);
    for (size_t k = 0; k < K; k++)
        response->class_weights[k] = option->list.values ? option->list.values[k] : 1;
    if (!option->text) return SLG_OK;
    return strcasecmp(option->text, "balanced") == 0
               ? balance_classes(response, err)
               : read_class_weights(response, option->text, err);
}

/* ---- Scores ---- */

static slg_status choose_scores(slg_response *response, bool keep_all, bool intercept,
                                slg_error *err)
{
    const slg_classes *classes = &response->classes;
    size_t live = 0, last_live = 0;
    for (size_t k = 0; k < classes->count; k++) {
        response->totals[k] *= response->class_weights[k];
        response->total_weight += response->totals[k];
        if (response->totals[k] > 0) live++, last_live = k;
        /* Only an intercept can take a class's probability to 0. */
        if (response->totals[k] > 0 || keep_all || !intercept)
            response->class_of_score[response->q++] = k;
    }
    if (live == 0) return slg_fail(err, SLG_EINVAL, "every row has zero weight");
    if (classes->count < 2 || (live < 2 && !keep_all))
        return slg_fail(err, SLG_EINVAL,
                        "only one class was found%s: %s; a fit needs at least 2 classes",
                        classes->count > 1 ? " with any weight" : "",
                        slg_classes_name(classes, last_live).text);
    if (classes->count == 2) response->q = 1, response->class_of_score[0] = 1;
    return SLG_OK;
}

static slg_status read_offsets(slg_response *response, const slg_data *data, slg_error *err)
{
    const slg_array given = data->fields[SLG_OFFSETS];
    const size_t q = response->q, columns = q == 1 ? 1 : response->classes.count;
    if (!given.ptr) return SLG_OK;
    if ((size_t)given.cols != columns)
        return slg_fail(err, SLG_EINVAL,
                        "the offsets have %" PRId64 " columns; %zu classes need %zu", given.cols,
                        response->classes.count, columns);
    double *offsets = take_strips(data, q, &response->arena);
    SLG_TRY(slg_arena_check(&response->arena, err));
    for (size_t i = 0; i < data->rows; i++)
        for (size_t k = 0; k < q; k++) {
            const double offset = slg_at(given, slg_data_row(data, i),
                                         q == 1 ? 0 : (int64_t)response->class_of_score[k]);
            if (!(fabs(offset) <= 1e30))
                return slg_fail(err, SLG_EINVAL, "the offset at row %" PRId64 " is %g",
                                slg_data_row(data, i), offset);
            offsets[slg_strip_at(i, k, q)] = offset;
        }
    response->rows.offsets = offsets;
    return SLG_OK;
}

static slg_status label_by_score(slg_response *response, slg_error *err)
{
    const slg_classes *classes = &response->classes;
    response->rows.labels = classes->of_row;
    if (response->q == 1 || response->q == classes->count) return SLG_OK;
    int32_t *labels =
        SLG_TAKE(&response->arena, int32_t, slg_round_up(response->rows.count, SLG_PAD));
    int32_t *score_of_class = SLG_TAKE(&response->arena, int32_t, classes->count);
    SLG_TRY(slg_arena_check(&response->arena, err));
    for (size_t k = 0; k < response->q; k++)
        score_of_class[response->class_of_score[k]] = (int32_t)k;
    for (size_t i = 0; i < response->rows.count; i++)
        labels[i] = score_of_class[classes->of_row[i]];
    response->rows.labels = labels;
    return SLG_OK;
}

/* Class weights c turn the targets y into c y / (c . y), and multiply the row's weight by c . y. */
static double soften_row(const slg_response *response, const slg_data *data, size_t i,
                         double *softening)
{
    const size_t q = response->q;
    double mass = 0;
    for (size_t k = 0; k < response->classes.count; k++)
        mass += response->class_weights[k] * slg_target_at(data, i, k);
    for (size_t score = 0; mass > 0 && score < q; score++) {
        const size_t k = response->class_of_score[score];
        const bool is_label = (size_t)response->rows.labels[i] == (q == 1 ? 1 : score);
        softening[slg_strip_at(i, score, q)] =
            is_label - response->class_weights[k] * slg_target_at(data, i, k) / mass;
    }
    return mass;
}

static slg_status weigh_rows(slg_response *response, const slg_data *data, double *weights,
                             slg_error *err)
{
    const bool soft = data->fields[SLG_TARGETS].ptr;
    /* Another rank may have weights, though this one has none. */
    bool plain = !weights && !soft && response->total_weight == response->all_rows;
    for (size_t k = 0; k < response->classes.count; k++)
        plain = plain && response->class_weights[k] == 1;
    if (plain) return SLG_OK;

    double *scaled = weights ? weights : take_strips(data, 1, &response->arena);
    double *softening = soft ? take_strips(data, response->q, &response->arena) : NULL;
    SLG_TRY(slg_arena_check(&response->arena, err));
    const double mean = response->total_weight / response->all_rows;
    bool equal = true;
    for (size_t i = 0; i < data->rows; i++) {
        const double factor = soft ? soften_row(response, data, i, softening)
                                   : response->class_weights[response->classes.of_row[i]];
        scaled[i] = (weights ? weights[i] : 1) * factor / mean;
        equal = equal && scaled[i] == 1;
    }
    response->rows.weights = equal ? NULL : scaled;
    response->rows.softening = softening;
    return SLG_OK;
}

slg_status slg_response_create(slg_response *response, const slg_data *data,
                               const slg_options *options, int threads, bool keep_all,
                               slg_error *err)
{
    *response = (slg_response){.rows = {.count = data->rows, .one_vs_rest = options->merged},
                               .all_rows = (double)data->rows};
    const slg_ranks *ranks = &options->ranks;
    slg_arena *arena = &response->arena;
    SLG_TRY(slg_ranks_sum(ranks, &response->all_rows, 1, err));
    if (response->all_rows == 0) return slg_fail(err, SLG_EINVAL, "the data has no rows");
    SLG_TRY(slg_classes_find(&response->classes, data, threads, ranks, arena, err));

    const size_t K = response->classes.count;
    response->class_weights = SLG_TAKE(arena, double, K);
    response->totals = SLG_TAKE(arena, double, K);
    response->class_of_score = SLG_TAKE(arena, size_t, K);
    SLG_TRY(slg_ranks_check(ranks, arena, err));
    double *weights = NULL;
    SLG_TRY(slg_ranks_agree(ranks, slg_read_weights(data, arena, &weights, err), err));
    SLG_TRY(sum_by_class(response, data, weights, ranks, err));

    slg_status status = choose_class_weights(response, &options->class_weight, err);
    if (status == SLG_OK) status = choose_scores(response, keep_all, options->fit_intercept, err);
    if (status == SLG_OK) status = read_offsets(response, data, err);
    if (status == SLG_OK) status = label_by_score(response, err);
    if (status == SLG_OK) status = weigh_rows(response, data, weights, err);
    return slg_ranks_agree(ranks, status, err);
}

void slg_response_free(slg_response *response) { slg_arena_free(&response->arena); }
