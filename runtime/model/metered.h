// Under count=lines, what a line's call of library code allocates is read from the JVM's total for the thread. Such a
// *metered* row has exact bytes, no objects and a placeholder for its type. Its caller is the line, and both its site
// and its `via` are the method as the call names it.
#ifndef JTALLY_RUNTIME_MODEL_METERED_H
#define JTALLY_RUNTIME_MODEL_METERED_H

#include "runtime/model/row_key.h"

#include <string.h>

#define METERED_TYPE "<any type>"
// The site of the metered row, with no caller, for what threads allocate with none of the application on their stacks.
#define METERED_OUTSIDE "<outside the application>"
// The site of an estimated row: what the JVM allocated between the application's calls, and no sample has placed.
#define METERED_BY_JVM "<class loading and the JVM>"
// The site of the one row under count=samples, until there is a sample.
#define METERED_UNSAMPLED "<no sample>"

static inline bool row_is_metered(const struct row_key *key) {
    return key->type && strcmp(key->type, METERED_TYPE) == 0;
}

#endif
