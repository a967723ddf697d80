#include "agent/attach/old_versions.h"

#include "agent/base/context.h"
#include "agent/jvm/perf_counters.h"

enum {
    FIRST_TO_FREE_OLD_VERSIONS = 17
};

static struct old_versions kept;
static int64_t full_collections;

bool old_versions_pile_up(void) {
    return jvm.release < FIRST_TO_FREE_OLD_VERSIONS;
}

struct old_versions old_versions_kept(void) {
    const volatile int64_t *counter = perf_counters_find("sun.gc.collector.1.invocations");
    if (counter && *counter != full_collections) {
        full_collections = *counter;
        old_versions_note_full_gc();
    }
    kept.certain = counter != NULL;
    return kept;
}

void old_versions_add_visit(uint64_t bytes) {
    if (old_versions_pile_up()) {
        kept.visits++;
        kept.bytes += bytes;
    }
}

void old_versions_note_full_gc(void) {
    kept = (struct old_versions){0};
}
