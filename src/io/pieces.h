/* Text in rounds of pieces that end with whole records, for threads to parse side by side. */
#ifndef SLG_IO_PIECES_H
#define SLG_IO_PIECES_H

#include "io/kernels/kernels.h"
#include "io/source.h"

typedef struct slg_piece {
    slg_buffer text; /* ends with a newline */
    size_t first_line;
    slg_census census;
    slg_status status;
    slg_error error;
} slg_piece;

typedef struct slg_round {
    slg_piece *pieces;
    size_t count; /* 0 at the end */
} slg_round;

typedef struct slg_pieces {
    slg_source *source;
    char separator; /* as for slg_whole_records */
    const slg_text_kernels *kernels;
    int threads;
    size_t capacity; /* the most pieces in a round */
    size_t line;     /* the next to be loaded */
    slg_round now, next;
    slg_arena arena;
} slg_pieces;

/* Brings the first lines into `ahead`, and gives as many as are whole. Sees how lines end. */
slg_status slg_sample_lines(slg_source *source, size_t first_line, slg_span *sample,
                            slg_error *err);
/* Refuses all but UTF-8 without a byte-order mark. */
slg_status slg_check_text(const slg_source *source, slg_span text, size_t first_line,
                          slg_error *err);

/* Loads the first round. Free the pieces whatever the result. */
slg_status slg_pieces_start(slg_pieces *pieces, slg_source *source, char separator,
                            size_t first_line, slg_error *err);
void slg_pieces_free(slg_pieces *pieces);

typedef slg_status (*slg_parse_fn)(void *context, const slg_piece *piece, size_t index,
                                   slg_error *err);
/* Parses the pieces of `now` while it loads the next round, which then becomes `now`. The failure
 * that it returns is the earliest in the file. */
slg_status slg_pieces_parse(slg_pieces *pieces, slg_parse_fn parse, void *context, slg_error *err);

#endif
