/* "Did you mean ...?" */
#ifndef CLI_SUGGEST_H
#define CLI_SUGGEST_H

#include "output/names.h"

/* "; did you mean X?" for the candidate that `word` most likely mistypes, or "" if none is near. */
const char *cli_suggest(const char *word, cli_names candidates);
/* The same, or else the first of the candidates. */
const char *cli_advise(const char *word, cli_names candidates);

#endif
