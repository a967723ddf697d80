// Numbers for the types that a site meets only at run time. A probe reads its type's stamp from the Class object.
//
// The stamp is kept in a field that the agent adds to Class, which the JIT takes for a constant. Where it is too late
// to add one, it is kept in classRedefinedCount, which the JDK only compares with earlier readings of itself. Stamps
// are negative and far apart, so neither a fresh class nor one that the JVM has since redefined passes for another.
// A stamp that has moved is not put back: the JDK would take what it cached before the redefinition to be current.
#ifndef JTALLY_RUNTIME_COUNTING_STAMPS_H
#define JTALLY_RUNTIME_COUNTING_STAMPS_H

#include <stdint.h>
#include <uthash.h>

struct stamped_type {
    UT_hash_handle hh;
    int32_t stamp;
    uint32_t shape;
    char name[]; // as a Class constant spells it
};

// Types of one name and shape share a stamp, so reloading a class costs nothing. NULL if there is no room.
const struct stamped_type *stamps_intern(const char *name, uint32_t shape);

// NULL unless `stamp` is one.
const struct stamped_type *stamps_find(int32_t stamp);

// The JVM adds one to a class's stamp whenever it redefines the class. This takes the result too.
const struct stamped_type *stamps_find_moved(int32_t stamp);

#endif
