/* The first lines of a file, cut into cells by one separator. */
#ifndef SLG_IO_GRID_H
#define SLG_IO_GRID_H

#include "io/cells.h"
#include "io/source.h"

enum { SLG_GRID_RECORDS = 256 };

typedef enum slg_content { SLG_EMPTY, SLG_MISSING, SLG_NUMBER, SLG_WORD } slg_content;

typedef struct slg_record {
    const char *start, *end;
    size_t line, end_line;
    size_t first, count;    /* its cells */
    size_t reach;           /* up to the last that is not empty */
    size_t filled, numbers; /* how many are not empty, and numbers with either decimal mark */
    bool malformed;
    bool comment; /* it starts with "# ", which is not part of its cells */
} slg_record;

typedef struct slg_grid { /* blank records are left out */
    char separator;
    slg_record records[SLG_GRID_RECORDS];
    size_t count;
    size_t usual, agreeing; /* the commonest number of cells, and how many records have it */
    double numeric_share;
    slg_buffer cells, contents;
} slg_grid;

/* Cuts `sample` by the reader's separator, or else by the one that fits it best. */
slg_status slg_grid_cut(slg_grid *grid, const slg_source *source, slg_span sample, size_t line,
                        bool allow_spaces, slg_error *err);
void slg_grid_free(slg_grid *grid);

static inline slg_cell slg_grid_cell(const slg_grid *grid, const slg_record *record, size_t j)
{
    return j < record->count ? SLG_ITEMS(grid->cells, slg_cell)[record->first + j]
                             : (slg_cell){.span = {"", 0}};
}

static inline slg_content slg_grid_content(const slg_grid *grid, const slg_record *record, size_t j)
{
    return j < record->count ? (slg_content)grid->contents.bytes[record->first + j] : SLG_EMPTY;
}

#endif
