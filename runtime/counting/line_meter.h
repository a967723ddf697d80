// The state of count=lines in one thread's table. The JVM keeps a total of the thread's bytes, which is its meter.
// What the meter gains while a line is open is added to that line's counter as the line closes. Such a counter has the
// call for its site and CALLER_METERED for its caller, and counts as if each gain were an array with no header.
//
// A call may last for hours, so the ledger also credits the open line in advance, and takes that off its next gains.
#ifndef JTALLY_RUNTIME_COUNTING_LINE_METER_H
#define JTALLY_RUNTIME_COUNTING_LINE_METER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    // A line is the number of a call, perhaps with CALLER_PINNED, or one of these.
    LINE_NONE = 0,         // the program's own code is running
    LINE_OUTSIDE = 1,      // no method with probes is on the stack
    LINE_CLOSED = 1 << 27, // added to a pinned line while the program's own code runs below it
    // No field of the JVM's thread that a probe reads lies beyond this.
    LINE_METER_FARTHEST = 4096,
};

struct line_meter {
    // The owner's, which runtime/probe/JTallyLines.java reads and writes directly.
    _Atomic uintptr_t thread; // the address of HotSpot's JavaThread, or of zeros
    _Atomic uint64_t mark;    // the meter when it was last read
    _Atomic uint32_t line;

    uint16_t thread_number; // in agent/jvm/java_threads.h
    // Methods from before an attach seem to be outside the application. So for their thread that line is withheld.
    _Atomic bool has_old_code;

    // The ledger's.
    uint64_t withheld_bytes;
    uint64_t advanced_from, advanced_to; // the mark of the call that was last credited in advance, and the meter then
    struct line_advance *advances;
};

struct counter_table;

// Leaves it with a meter that never moves.
void line_meter_clear(struct line_meter *meter);
bool line_meter_is_connected(const struct line_meter *meter);

// For the owner: what a probe does to open a line. Returns the one that was open.
uint32_t line_meter_switch(struct counter_table *table, uint32_t line, uint64_t now);
// For the owner: whether what it allocates now will be in a metered row.
bool line_meter_is_charging(const struct line_meter *meter);

// The rest are for the ledger.
// Reads the meter of any thread. It may lag, and is 0 for a thread that has ended.
typedef uint64_t line_meter_reader(const struct line_meter *meter);

// Returns what the open line has gained since it was last asked for, and sets `site`.
uint64_t line_meter_advance(struct line_meter *meter, line_meter_reader *read, uint32_t *site);
// Returns the part of a counter's gain that was not advanced.
uint64_t line_meter_repay(struct line_meter *meter, uint32_t site, uint64_t gain);
// As a run begins or ends.
void line_meter_forget_advances(struct line_meter *meter);

#endif
