// Asks a real JVM whether rewriting broke any class. The JVM runs in a child process, since a damaged class can crash
// or hang it.
#ifndef JTALLY_TOOLS_JARS_LINKING_H
#define JTALLY_TOOLS_JARS_LINKING_H

#include "runtime/base/problem.h"
#include "tools/jars/spool.h"

enum link_verdict {
    LINK_PASSED,
    LINK_RESERVED,      // in a java.* package, which only the JDK's own loaders may define; or a module descriptor
    LINK_FAILED_BEFORE, // as the user gave it
    LINK_FAILED_AFTER,  // only once rewritten
    LINK_VERDICTS,
};

struct link_result {
    enum link_verdict verdict;
    const char *error; // the JVM's words; lives as long as the spool
};

// One result for each class of a sealed spool, to be freed; or NULL if the JVM in `library` does not start.
struct link_result *linking_check(struct spool *spool, const char *library, struct problem *problem);

#endif
