// The kinds of memory outside the heap, and the tables that hold them. docs/leaks.md describes the measures.
#ifndef JTALLY_RUNTIME_OFFHEAP_OFFHEAP_KINDS_H
#define JTALLY_RUNTIME_OFFHEAP_OFFHEAP_KINDS_H

#include "runtime/model/measure.h"

#define OFFHEAP_VERDICTS "offheap_verdicts"
#define OFFHEAP_POOL_LOCATION "<buffer pool>" // no line answers for a pool's growth
#define OFFHEAP_OTHER_LOCATION "<other lines>"

enum offheap_table {
    OFFHEAP_EXACT,
    OFFHEAP_OWNED,
    OFFHEAP_NATIVE,
    OFFHEAP_TABLES,
};

// The measures of each of those tables, which has the name of its first.
enum {
    OFFHEAP_TAKEN,
    OFFHEAP_HELD,
    OFFHEAP_MEASURES,
};

// The measures of OFFHEAP_VERDICTS, which has a row only where there is something to say.
enum offheap_verdict_measure {
    OFFHEAP_LEAKING,
    OFFHEAP_UNSETTLED,
    OFFHEAP_GROWTH, // bytes an hour
    OFFHEAP_BLOCKS,
    OFFHEAP_UNENDED,
    OFFHEAP_PEAK,
    OFFHEAP_VERDICT_MEASURES,
};

enum offheap_kind {
    OFFHEAP_DIRECT_BUFFER,
    OFFHEAP_UNSAFE,
    OFFHEAP_SEGMENT,
    OFFHEAP_MAPPED_FILE,
    OFFHEAP_POOL,
    OFFHEAP_POOLED_BUFFER, // lies within OFFHEAP_POOL
    OFFHEAP_DEFLATER,
    OFFHEAP_INFLATER,
    OFFHEAP_THREAD,
    OFFHEAP_CLASSES,
    OFFHEAP_MALLOC,
    OFFHEAP_KINDS,
};

// Who is meant to release it.
enum offheap_release {
    OFFHEAP_BY_PROGRAM,
    OFFHEAP_BY_EITHER,    // it depends on the arena, which a stack does not show
    OFFHEAP_BY_COLLECTOR, // the garbage collector, once the owner is unreachable
};

struct offheap_kind_facts {
    const char *type; // of its rows
    enum offheap_table table;
    enum offheap_release release;
    uint32_t least_blocks; // that make a leak
};

extern const struct offheap_kind_facts offheap_kinds[OFFHEAP_KINDS];
extern const struct measure offheap_measures[OFFHEAP_TABLES][OFFHEAP_MEASURES];
extern const struct measure offheap_verdict_measures[OFFHEAP_VERDICT_MEASURES];

// OFFHEAP_KINDS for NULL, and for a type that this version does not know.
enum offheap_kind offheap_kind_of(const char *type);

#endif
