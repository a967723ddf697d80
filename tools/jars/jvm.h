// Has a real JVM, started inside this process, load and link spooled classes. Linking runs the bytecode verifier, and
// none of the classes' own code.
#ifndef JTALLY_TOOLS_JARS_JVM_H
#define JTALLY_TOOLS_JARS_JVM_H

#include "runtime/base/problem.h"
#include "tools/jars/spool.h"

// Once in a process, and not on its first thread.
bool jvm_start(const char *library, const struct spool *spool, enum spool_side side, struct problem *problem);

// Classes that it needs come from its own archive, then from any other, then from the JDK. `alone` gives it a loader
// that has linked nothing else. On failure `problem` is the JVM's error.
bool jvm_link(const struct spooled *spooled, bool alone, struct problem *problem);

#endif
