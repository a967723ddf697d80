#include "agent/collectors/cpu/thread_kinds.h"

#include "runtime/cpu/cpu_table.h"

#include <stdio.h>
#include <string.h>

// The kernel keeps 15 characters of a name. The VM thread does the serial collector's work, and a part of every
// other's.
static const struct known_threads {
    const char *location;
    const char *prefixes[24];
} known[] = {
    {CPU_COLLECTOR, {"VM Thread",   "GC Thread",       "GC task",        "G1 ",     "ParGC",         "CMS ",
                     "Gang worker", "Concurrent Mark", "Shenandoah",     "ZWorker", "ZDriver",       "ZDirector",
                     "ZStat",       "ZUncommitter",    "ZUnmapper",      "XWorker", "RuntimeWorker", "StrDedup",
                     "StringDedup", "Surrogate Locke", "Safepoint Clean"}},
    {CPU_COMPILER, {"C1 Compiler", "C2 Compiler", "JVMCI", "Sweeper thread"}},
    {CPU_JVM,
     {"VM Periodic", "Service Thread", "Monitor Deflati", "Notification Th", "JFR ", "AsyncLog", "Attach Listener",
      "Native Heap Tri", "ArchiveWorker"}},
    {CPU_AGENT, {"jtally"}},
};

static const char *known_location(const char *name) {
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        for (const char *const *prefix = known[i].prefixes; *prefix; prefix++)
            if (strncmp(name, *prefix, strlen(*prefix)) == 0)
                return known[i].location;
    return NULL;
}

struct thread_kind thread_kinds_find(const char *name, bool is_early) {
    struct thread_kind kind = {known_location(name), ""};
    if (!kind.location)
        kind.location = is_early ? CPU_COLLECTOR : CPU_NATIVE_THREADS;
    size_t length = strlen(name);
    while (length > 0 && strchr("0123456789#- ", name[length - 1]))
        length--;
    if (strstr(name, " CompilerThre"))
        (void)snprintf(kind.label, sizeof kind.label, "<%.2s CompilerThread>", name);
    else
        (void)snprintf(kind.label, sizeof kind.label, "<%.*s>", length ? (int)length : 7, length ? name : "unnamed");
    return kind;
}

bool thread_kinds_is_ours(const char *name) {
    const char *location = known_location(name);
    return location && strcmp(location, CPU_AGENT) == 0;
}
