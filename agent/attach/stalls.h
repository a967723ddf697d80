// Times an attach. The program runs during most of one, and stands still only at the JVM's safepoints.
#ifndef JTALLY_AGENT_ATTACH_STALLS_H
#define JTALLY_AGENT_ATTACH_STALLS_H

#include <stdint.h>

struct attach_times {
    uint64_t whole_ms, longest_pause_ms;
};

void stalls_begin(void);
struct attach_times stalls_end(void);

// For a JVM that does not time its safepoints: the calling thread has just waited this long for one.
void stalls_note_wait(uint64_t ns);

#endif
