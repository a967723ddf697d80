// What to say of each usual cause. The advice must be possible on the line that is named, so it depends on whether that
// line makes the object or only calls something that does.
#ifndef JTALLY_TOOLS_FINDINGS_KINDS_ADVICE_H
#define JTALLY_TOOLS_FINDINGS_KINDS_ADVICE_H

#include "tools/findings/kinds/recognise.h"

struct adviser;

struct adviser *adviser_new(void);
void adviser_free(struct adviser *adviser);

// Whether a line that allocates through this call has the cause in its own hands. `via` is interned, or NULL.
bool adviser_is_direct(struct adviser *adviser, enum cause cause, const char *via);

// Sets the kind, subject and fix of a finding that has its `via`, `times` and `inside`. `event` is the row of the
// objects that were counted, or NULL if no sample caught one.
void adviser_advise(struct adviser *adviser, struct findings *findings, enum cause cause, const struct row_key *event,
                    struct finding *finding);

#endif
