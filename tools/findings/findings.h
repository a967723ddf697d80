// What dominates a profile, when, and which of the usual causes are behind it: docs/reference/findings.md.
#ifndef JTALLY_TOOLS_FINDINGS_FINDINGS_H
#define JTALLY_TOOLS_FINDINGS_FINDINGS_H

#include "runtime/base/pattern.h"
#include "runtime/formats/json_writer.h"
#include "tools/findings/base/finding.h"

// A `window` of 0 is the default, and `exclude` may be NULL. The result points into the snapshot. All of these end the
// command with a message if memory runs out.
void findings_collect(struct findings *findings, const struct snapshot *snapshot, uint64_t window,
                      const struct pattern *exclude);
// The same for CPU time, of which the snapshot must have a table.
void findings_collect_cpu(struct findings *findings, const struct snapshot *snapshot, uint64_t window,
                          const struct pattern *exclude);
void findings_free(struct findings *findings);

// Sets each finding's rank. Collecting does that.
void findings_rank(struct findings *findings);
// NULL past the last.
const struct finding *findings_at_rank(const struct findings *findings, size_t rank);

// A few sentences if much of the count never reached the heap, and otherwise NULL. The caller frees them.
char *findings_warning(const struct findings *findings);

void findings_write_text(FILE *out, const struct findings *findings);
void findings_write_json(FILE *out, const struct findings *findings);

// Parts of the JSON that the page shares.
void findings_json_place(struct json_writer *json, struct place place);
void findings_json_stack(struct json_writer *json, const struct finding *finding);

#endif
