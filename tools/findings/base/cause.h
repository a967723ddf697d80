// What the kinds of finding that name a cause and its fix have in common.
#ifndef JTALLY_TOOLS_FINDINGS_BASE_CAUSE_H
#define JTALLY_TOOLS_FINDINGS_BASE_CAUSE_H

#include "tools/findings/base/finding.h"

enum {
    CAUSE_LEAST_TIMES = 500,
    // Samples often miss the small object that would tell how often it was built. So many bytes of its parts will do.
    CAUSE_LEAST_SAMPLED = 4 << 20,
};

// The rows that are charged to one line, in the order of row_key_compare.
struct charged_line {
    struct place place;
    const struct row *const *rows;
    size_t count;
};

// Steps through the lines, in no useful order. Start with a zeroed one.
bool cause_next_line(struct findings *findings, struct charged_line *line);

// Adds a row to what is at stake, unless the JIT removes it.
void cause_stake(struct finding *cause, const struct row *row);

// Whether enough is at stake to mention.
bool cause_matters(const struct findings *findings, const struct finding *cause);

// Sets the share, and moves the location past what --exclude matches. Work that has no frame of the application has no
// line to change, and is left out. So is what a line passes on.
void cause_add(struct findings *findings, struct finding cause);

// Whether most of what the line is charged for is a framework's own work, to which it only passes the call on.
bool cause_passes_on(const struct findings *findings, struct place place);

// What calls the line for most of its bytes, or none.
struct place cause_main_caller(const struct findings *findings, struct place place);

// `1,500 times`, `about 1,500 times`, or `many times` if no sample caught the object that would tell.
struct spelt cause_times(const struct finding *cause);

// ` At stake: 1,024 bytes, 3.0% of all.`
void cause_say_stake(FILE *out, const struct finding *cause);

// The library method under which a line allocates most of its bytes, or NULL.
const char *cause_main_call(struct findings *findings, struct place place);

#endif
