/* Columns of whole numbers that only tell the rows apart. */
#include "io/table.h"

#include <strings.h>

enum { LONG_RUN = 20 };

/* id, ID, user_id, "case id", PassengerId, id_number, index; but not grid or VALID. */
static bool is_named_as_id(const char *name)
{
    const size_t length = strlen(name);
    static const char names[] =
        "id|index|idx|key|uid|identifier|rowid|userid|customerid|clientid|patientid|passengerid|"
        "personid|subjectid|studentid|employeeid|memberid|accountid|orderid|recordid|caseid|"
        "sampleid";
    if (slg_choice_number(names, name) >= 0) return true;
    if (length < 3) return false;
    const char before = name[length - 3], *end = name + length - 2;
    if (strncasecmp(name, "id", 2) == 0 && strchr("_-. ", name[2])) return true;
    return strcasecmp(end, "id") == 0 &&
           (strchr("_-. ", before) || (*end == 'I' && before >= 'a' && before <= 'z'));
}

static slg_status all_differ(const slg_table *table, size_t slot, bool *answer, slg_error *err)
{
    slg_dictionary seen = {0};
    *answer = true;
    for (size_t i = 0; *answer && i < table->rows; i++) {
        const size_t count = seen.count;
        const double *cell = slg_row(table, i) + slot;
        *answer = isnan(*cell) || slg_dictionary_add(&seen, cell, sizeof *cell, 0) == count;
    }
    const slg_status status = slg_dictionary_check(&seen, err);
    slg_dictionary_free(&seen);
    return status;
}

slg_status slg_is_identifier(const slg_table *table, const slg_column *column, bool *answer,
                             slg_error *err)
{
    double previous = NAN, least = INFINITY, most = -INFINITY, count = 0;
    bool rising = true;
    *answer = false;
    for (size_t i = 0; i < table->rows; i++) {
        const double x = *slg_walk(table, i, column->slot);
        if (isnan(x)) continue;
        if (x != floor(x) || x == previous || x == least || x == most) return SLG_OK;
        rising &= !(x < previous);
        least = x < least ? x : least;
        most = x > most ? x : most;
        previous = x;
        count++;
    }
    /* A lone feature that runs 1, 2, 3 is a dose or a time. */
    const bool counts_rows = most - least + 1 == count && slg_role_count(table, SLG_FEATURE) > 1 &&
                             (least == 0 || least == 1 || (rising && count > LONG_RUN));
    *answer = count > 2 && (counts_rows || is_named_as_id(column->name));
    return *answer && !rising ? all_differ(table, column->slot, answer, err) : SLG_OK;
}
