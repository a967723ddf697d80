// The keys of a profile's "run" object, for its writer and its reader.
#ifndef JTALLY_RUNTIME_FORMATS_PROFILE_FACTS_H
#define JTALLY_RUNTIME_FORMATS_PROFILE_FACTS_H

#include "runtime/model/snapshot.h"

#define PROFILE_FORMAT "jtally-profile"

enum profile_fact_kind {
    PROFILE_TEXT,
    PROFILE_NUMBER,
    PROFILE_FLAG,
    PROFILE_COUNT_MODE, // by name; left out for count=objects
};

struct profile_fact {
    const char *key;
    enum profile_fact_kind kind;
    size_t offset; // in struct snapshot_facts
};

// Ends with a NULL key.
extern const struct profile_fact profile_facts[];

#endif
