// The versions of classes that earlier visits have replaced. Before JDK 17 they stay in metaspace until a full
// collection, which a healthy service may never have, and JDK 8 walks them all for each class that it replaces.
#ifndef JTALLY_AGENT_ATTACH_OLD_VERSIONS_H
#define JTALLY_AGENT_ATTACH_OLD_VERSIONS_H

#include <stdbool.h>
#include <stdint.h>

struct old_versions {
    unsigned visits;
    uint64_t bytes; // estimated
    bool certain;   // false if the JVM may have had a full collection unseen
};

// False if this JDK frees them at the next retransformation.
bool old_versions_pile_up(void);

// Those since the last full collection.
struct old_versions old_versions_kept(void);
void old_versions_add_visit(uint64_t bytes);
void old_versions_note_full_gc(void);

#endif
