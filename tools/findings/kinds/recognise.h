// What the JDK's class and method names say about why a row was allocated.
#ifndef JTALLY_TOOLS_FINDINGS_KINDS_RECOGNISE_H
#define JTALLY_TOOLS_FINDINGS_KINDS_RECOGNISE_H

#include "tools/findings/base/finding.h"

enum cause {
    CAUSE_REGROWN_ARRAY,
    CAUSE_REGROWN_TABLE, // made on first use too, so a table alone proves nothing
    CAUSE_BOX,
    CAUSE_PATTERN,
    CAUSE_DATE_FORMAT,
    CAUSE_DATE_TIME_FORMATTER,
    CAUSE_MESSAGE_FORMAT,
    CAUSE_NUMBER_FORMAT,
    CAUSE_FORMATTER,
    CAUSE_EXCEPTION,
    CAUSE_COUNT,
};

enum row_role {
    ROLE_NONE,
    ROLE_EVENT,      // each object is one regrowth, box, pattern, formatter or exception
    ROLE_PART,       // what is allocated along with such an object
    ROLE_BACKTRACE,  // the part of an exception that the JVM allocates
    ROLE_HASH_OWNER, // a hash map, whose first table is no regrowth
};

struct recognition {
    enum row_role role;
    enum cause cause;
};

struct recogniser;

struct recogniser *recogniser_new(void);
void recogniser_free(struct recogniser *recogniser);

// The key's strings must be interned.
struct recognition recognise_row(struct recogniser *recogniser, const struct row_key *key);

// The cause whose object this interned method builds, as Pattern.compile does. CAUSE_COUNT for none.
enum cause recognise_builder(struct recogniser *recogniser, const char *method);

#endif
