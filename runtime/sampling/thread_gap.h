// Turns what one thread allocated beyond its counts into estimated rows and blind spots.
//
// The JVM's figure for the thread, less its counts, is the gap. It is too small by whatever the JIT removed, and too
// large by the JVM's own objects. Samples of uncounted code have neither fault, but are subject to chance. So the gap
// gives the size where the samples agree with it, and the samples give it where they do not.
#ifndef JTALLY_RUNTIME_SAMPLING_THREAD_GAP_H
#define JTALLY_RUNTIME_SAMPLING_THREAD_GAP_H

#include "runtime/model/snapshot.h"

// The most that the JVM usually makes for itself to load and link a class.
#define THREAD_GAP_BYTES_PER_CLASS (4 << 10)
// The most of its figure that a JVM which overstates usually adds.
#define THREAD_GAP_OVERSTATED_SHARE 0.1

// The methods on a thread's stack that kept their old code at an attach, and can still allocate in it.
struct old_code {
    const char **methods; // and those that are charged for them
    size_t count;
    struct row_key likeliest; // the site and caller of one that allocates in a loop; no site if none does
    bool may_be_busy;         // they are more than the JDK's code on its way out
};

struct thread_gap {
    uint64_t jvm_bytes, counted_bytes;
    struct figure sampled;      // what all its samples stand for
    struct snapshot *uncounted; // a row for the samples of each line that has no probe. Owned, or NULL.
    struct old_code old;
    const char *thread; // NULL for rows and spots that name no thread
};

struct gap_setting {
    uint64_t interval;       // between samples; 0 if none are taken
    uint64_t classes_loaded; // since counting began
    bool has_listed_code;    // some classes or methods are listed as not counted
    bool has_unlikely_code;  // or some that are listed, but that few programs allocate through
    bool leaves_out_code;    // the options ask for that, so a gap is no fault
    bool meters;             // count=lines, where all that is left of a gap gets a row
    bool overstated;         // this JVM's figure can be several percent too high
};

// `key` is NULL for an object that was counted, or that the JVM made for itself. False when memory runs out.
bool thread_gap_add_sample(struct thread_gap *gap, const struct row_key *key, uint64_t size, uint64_t interval);

// Call the first for each thread, and then the second once. Both return false when memory runs out.
bool thread_gap_settle(const struct thread_gap *gap, const struct gap_setting *setting, struct snapshot *sum);
bool thread_gap_finish(const struct snapshot *sum, const struct gap_setting *setting, struct snapshot *into);

#endif
