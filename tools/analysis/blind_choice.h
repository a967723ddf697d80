// Decides which of a profile's blind spots could hold bytes that a selection of rows asks about.
#ifndef JTALLY_TOOLS_ANALYSIS_BLIND_CHOICE_H
#define JTALLY_TOOLS_ANALYSIS_BLIND_CHOICE_H

#include "runtime/model/snapshot.h"

struct blind_choice {
    // Each is NULL if the selection takes all.
    bool (*takes_method)(const char *method, void *context); // some line of it
    bool (*takes_thread)(const char *thread, void *context);
    bool takes_jvm; // it names no type or place, so the JVM's own objects are among those that it means
    void *context;
};

// Drops the others.
void blind_choice_apply(struct snapshot *snapshot, const struct blind_choice *choice);

// What library code allocates for a running method is charged to no line, or even to no method. This adds spots for
// such rows of `whole` that could be the selection's. `lacks_only_place` says if a row was left out for its location.
void blind_choice_add_unplaced(struct snapshot *kept, const struct snapshot *whole, const struct blind_choice *choice,
                               bool (*lacks_only_place)(const struct row *row, void *context), void *context);

// A pattern for lines, as a pattern for the methods that may hold them. NULL if that could be any. To be freed.
char *blind_choice_without_lines(const char *pattern);

#endif
