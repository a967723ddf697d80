// Changes as text for diff and check, and as Markdown and JSON for diff.
#ifndef JTALLY_TOOLS_EXPORT_CHANGES_TEXT_H
#define JTALLY_TOOLS_EXPORT_CHANGES_TEXT_H

#include "runtime/base/spelling.h"
#include "tools/analysis/changes.h"

#include <stdio.h>

// The margin of error of a difference.
struct spelt changes_spell_margin(const struct changes *changes, struct change_amounts before,
                                  struct change_amounts after);

// `heading` is NULL, or a sentence on what the amounts are.
void changes_write_heading(FILE *out, const char *heading);

// Says so if nothing changed, or if changes are hidden.
void changes_write_ending(FILE *out, const struct changes *changes);

// The first `limit` changes under a heading. `with_kinds` adds the word for each, and its amount before and after.
void changes_write_table(FILE *out, const struct changes *changes, size_t limit, bool with_kinds);

// The whole output of diff.
void changes_write_text(FILE *out, const struct changes *changes, size_t limit, const char *heading);
void changes_write_markdown(FILE *out, const struct changes *changes, size_t limit, const char *heading);
void changes_write_json(FILE *out, const struct changes *changes, size_t limit, const struct changes_request *request);

#endif
