// The results of causal experiments as text.
#ifndef JTALLY_TOOLS_CAUSAL_CAUSAL_TEXT_H
#define JTALLY_TOOLS_CAUSAL_CAUSAL_TEXT_H

#include "runtime/causal/causal_results.h"
#include "runtime/model/snapshot.h"

#include <stdio.h>

// With a `profile` of the same program, which may be NULL, it also estimates what each line's garbage costs.
void causal_text_write(FILE *out, const struct causal_results *results, const struct snapshot *profile);

// One line on the leaders so far.
void causal_text_write_standing(FILE *out, const struct causal_results *results);

#endif
