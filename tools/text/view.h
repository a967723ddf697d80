// Rebuilds a snapshot's rows from the indented rows of one view.
#ifndef JTALLY_TOOLS_TEXT_VIEW_H
#define JTALLY_TOOLS_TEXT_VIEW_H

#include "runtime/base/problem.h"
#include "runtime/formats/text_views.h"
#include "tools/text/scan.h"

#define VIEW_MAX_LEVELS 4

struct view_level {
    struct row row; // the key so far, with what its children have not yet accounted for
    uint64_t histogram[SNAPSHOT_MAX_BUCKETS];
    bool has_children;
    bool summary;
};

struct view_reader {
    enum text_view view;
    struct snapshot *snapshot;
    struct view_level levels[VIEW_MAX_LEVELS];
    size_t open; // levels in use
};

// Both return false, with the cause, when the rows do not add up.
bool view_add(struct view_reader *reader, struct scanned_row *row, struct problem *problem);
bool view_finish(struct view_reader *reader, struct problem *problem);

// Whether the latest row is known to have no rows under it. In the type view the sums cannot tell a site from one
// whose callers were cut off, but the location view charges only the first kind.
bool view_may_end(const struct view_reader *reader, const struct snapshot *by_location);

#endif
