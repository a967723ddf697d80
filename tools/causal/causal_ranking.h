// Lines in the order of what speeding them up would gain, with a sentence for each.
#ifndef JTALLY_TOOLS_CAUSAL_CAUSAL_RANKING_H
#define JTALLY_TOOLS_CAUSAL_CAUSAL_RANKING_H

#include "runtime/base/problem.h"
#include "runtime/causal/causal_gain.h"

struct ranked_line {
    const struct causal_curve *curve;
    struct causal_gain gain; // if its time were halved
    bool is_ranked;          // enough is known of it
};

// Those of one progress point stand together, the ranked ones first.
struct causal_ranking {
    struct ranked_line *lines;
    size_t count, ranked_count;
};

// Free `lines`. Exits when memory runs out.
struct causal_ranking causal_ranking_of(const struct causal_results *results);

bool causal_ranking_is_same_point(const struct ranked_line *one, const struct ranked_line *other);

// The line as a heading names it.
const char *causal_ranking_name(const struct ranked_line *line);

struct problem causal_ranking_sentence(const struct ranked_line *line);

// A caution about the whole of the results, or an empty text.
struct problem causal_ranking_warning(const struct causal_results *results);

#endif
