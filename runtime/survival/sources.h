// Decides which sources rest. A source is a site, or one type at a site that makes many.
//
// Offering an object stops the JIT from removing it. A busy source whose objects have all died young therefore rests,
// and offers none. They all wake if the heap grows by more than the followed objects explain, and each then needs more
// evidence before it rests again.
#ifndef JTALLY_RUNTIME_SURVIVAL_SOURCES_H
#define JTALLY_RUNTIME_SURVIVAL_SOURCES_H

#include "runtime/model/snapshot.h"

enum {
    SOURCES_MOST = 1 << 14,
    SOURCES_GATES = 1 << 11, // each of which can let one source rest
};

struct sources;

struct source_switch {
    // False if the source cannot be made to rest.
    bool (*set_resting)(void *context, uint32_t source, bool resting);
    void *context;
};

// NULL when memory runs out.
struct sources *sources_new(void);
void sources_free(struct sources *sources);

// Hears that a specimen of this size was taken, which stands for `objects`.
void sources_note_birth(struct sources *sources, uint32_t id, const struct row_key *row, double size, double objects);

// Each look at the specimens starts with this, and then notes the dead and all the survivors.
void sources_begin_look(struct sources *sources);
void sources_note_death(struct sources *sources, uint32_t id);
void sources_note_survivor(struct sources *sources, uint32_t id, double born_seconds);

struct sources_outlook {
    double seconds, work; // see struct moment
    double unexplained;   // the bytes in use after the collection, less those that specimens stand for
};

// After a look.
void sources_review(struct sources *sources, struct sources_outlook outlook, struct source_switch control);
void sources_wake_all(struct sources *sources, struct source_switch control);

#endif
