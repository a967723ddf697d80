#include "runtime/counting/slow_paths.h"

#include "runtime/base/clock.h"
#include "runtime/base/spelling.h"

#include <stdatomic.h>
#include <stdio.h>

enum {
    // Reading a thread's CPU clock is a system call. The number is prime, so that no cycle in the program matches it.
    TIMED_EVERY = 61,
    NOTED_PERCENT = 5,
    NOTED_NS = 200000000,
};

static _Atomic uint64_t counts[SLOW_PATH_KINDS];
static _Atomic uint64_t timed_ns, process_ns_at_start;

void slow_paths_reset(void) {
    for (size_t kind = 0; kind < SLOW_PATH_KINDS; kind++)
        counts[kind] = 0;
    timed_ns = 0;
    process_ns_at_start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

uint64_t slow_paths_begin(enum slow_path kind) {
    if (++counts[kind] % TIMED_EVERY != 0)
        return 0;
    // The time between two readings is the clock's own cost, which the measure must leave out.
    uint64_t first = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t second = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return second + (second - first);
}

void slow_paths_end(uint64_t begun) {
    uint64_t now = begun ? clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
    if (now > begun)
        timed_ns += now - begun;
}

struct slow_path_counts slow_paths_spell_counts(void) {
    struct slow_path_counts spelt;
    (void)snprintf(spelt.text, sizeof spelt.text, "%s counts in C, %s stack walks, %s JNI objects, %s thread renames",
                   spell_number(counts[SLOW_PATH_COUNT]).text, spell_number(counts[SLOW_PATH_WALK]).text,
                   spell_number(counts[SLOW_PATH_JNI]).text, spell_number(counts[SLOW_PATH_RENAME]).text);
    return spelt;
}

bool slow_paths_describe(struct snapshot *into) {
    uint64_t spent = timed_ns * TIMED_EVERY;
    uint64_t whole = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - process_ns_at_start;
    if (spent < NOTED_NS || spent * 100 < whole * NOTED_PERCENT)
        return true;
    char note[sizeof(struct slow_path_counts) + 128];
    (void)snprintf(note, sizeof note, "The agent's slow paths took an estimated %u%% of the process's CPU time: %s.",
                   spent < whole ? (unsigned)(spent * 100 / whole) : 100, slow_paths_spell_counts().text);
    return snapshot_add_note(into, note);
}
