// Tells what a thread with no Java stack is for, by the name that the kernel has for it.
#ifndef JTALLY_AGENT_COLLECTORS_CPU_THREAD_KINDS_H
#define JTALLY_AGENT_COLLECTORS_CPU_THREAD_KINDS_H

#include <stdbool.h>

struct thread_kind {
    const char *location; // CPU_COLLECTOR, CPU_COMPILER, CPU_JVM, CPU_AGENT or CPU_NATIVE_THREADS
    char label[32];       // the name in angle brackets, without the number that ends it
};

// With `is_early`, a thread whose name says nothing is taken for one of the collector's.
struct thread_kind thread_kinds_find(const char *name, bool is_early);

bool thread_kinds_is_ours(const char *name);

#endif
