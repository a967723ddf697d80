// The flags that choose rows by type, location, site, thread and process, and say how to charge and divide them.
#ifndef JTALLY_TOOLS_ANALYSIS_SELECTION_H
#define JTALLY_TOOLS_ANALYSIS_SELECTION_H

#include "runtime/base/problem.h"
#include "runtime/model/snapshot.h"
#include "tools/analysis/recharge.h"

enum selection_field {
    SELECT_TYPE,
    SELECT_LOCATION,
    SELECT_SITE,
    SELECT_THREAD,
    SELECT_PROCESS,
    SELECT_FIELDS,
};

struct selection {
    const char *by;                         // the measure that the command is about, as typed, or NULL
    bool with_allocation;                   // it is about allocation as well
    bool infers_blind_spots;                // for a profile that has none of its own
    const char *per;                        // as typed, or NULL
    const char *app;                        // as typed, or NULL
    const char *skip_loading;               // set by the switch
    uint64_t operations;                    // what --per comes to in the profile that was loaded last, or 0
    const char *sources[SELECT_FIELDS];     // the patterns as typed, or NULL
    bool matched[SELECT_FIELDS];            // each on its own, in any profile so far
    bool matched_library;                   // --location matched a site whose callers are charged for it
    struct problem problems[SELECT_FIELDS]; // why a source is no pattern; it may still be a name in the next profile
};

// clang-format off
#define SELECTION_FLAGS(selection) \
    {"type", 0, "REGEX", "Only these types", &(selection).sources[SELECT_TYPE]}, \
    {"location", 0, "REGEX", "Only what is charged to these locations: Class.method or Class.method:LINE", \
     &(selection).sources[SELECT_LOCATION]}, \
    {"site", 0, "REGEX", "Only what these methods allocate themselves, whoever called them", \
     &(selection).sources[SELECT_SITE]}, \
    {"thread", 0, "REGEX", "Only these threads (needs +threads)", &(selection).sources[SELECT_THREAD]}, \
    {"process", 0, "REGEX", "Only these processes of a merged profile: PID@HOST", &(selection).sources[SELECT_PROCESS]}, \
    {"per", 0, "N|OPERATION", "Divide by N, or by the calls of a method that operation= counted", &(selection).per}, \
    {"skip-loading", 0, NULL, "Leave out the one-off cost of loading and linking classes", &(selection).skip_loading}, \
    RECHARGE_FLAG(&(selection).app)
// clang-format on

// Loads a profile and keeps the chosen rows. Exits if it cannot be read, or lacks what a flag asks about.
struct snapshot *selection_load(struct selection *selection, const char *path);

// The same for a command that needs only locations and types, which a text report gives best in its location view.
struct snapshot *selection_load_locations(struct selection *selection, const char *path);

// Warns of each pattern that has matched nothing, and returns whether all have matched. Exits if such a one is not
// even valid.
bool selection_report_unmatched(const struct selection *selection);

bool selection_has_patterns(const struct selection *selection);

// Sentences on what the flags have made of the figures, to be freed, or NULL. A command that reads one profile gives
// its number of operations twice.
char *selection_heading(const struct selection *selection, uint64_t old_operations, uint64_t new_operations);

#endif
