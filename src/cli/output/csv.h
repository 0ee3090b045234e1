/* Comma-separated output that a spreadsheet opens as it was meant. */
#ifndef CLI_CSV_H
#define CLI_CSV_H

#include <stdbool.h>
#include <stdio.h>

typedef struct cli_csv {
    FILE *file;
    bool in_row;
} cli_csv;

/* Text that a spreadsheet would run as a formula gets a leading apostrophe; numbers do not. */
void cli_csv_text(cli_csv *csv, const char *text);
/* 17 digits, which read back as the same double. NaN is NA. */
void cli_csv_number(cli_csv *csv, double value);
void cli_csv_end_row(cli_csv *csv);

#endif
