// The listener runs while the world is stopped, so it only fills a ring.
#include "agent/collectors/timeline/pauses.h"

#include "agent/jvm/gc_pauses.h"

#include <stdatomic.h>

enum {
    RING_SIZE = 1024
};

static struct timeline_pause waiting; // grows while the ring is full
static struct timeline_pause ring[RING_SIZE];
static _Atomic size_t written, taken;

static void pause_ended(uint64_t start, uint64_t end) {
    if (start == end)
        return;
    waiting.start = waiting.count++ ? waiting.start : start;
    waiting.end = end;
    waiting.paused += end - start;
    waiting.longest = end - start > waiting.longest ? end - start : waiting.longest;
    if (written - taken < RING_SIZE) {
        ring[written % RING_SIZE] = waiting;
        written++;
        waiting = (struct timeline_pause){0};
    }
}

bool pauses_start(void) {
    return gc_pauses_listen(pause_ended);
}

void pauses_stop(void) {
    gc_pauses_unlisten(pause_ended);
}

void pauses_drain(struct timeline *timeline, uint64_t origin) {
    for (; taken < written; taken++) {
        struct timeline_pause pause = ring[taken % RING_SIZE];
        if (pause.start < origin) // left over from an earlier attach
            continue;
        pause.start -= origin;
        pause.end -= origin;
        timeline_add_pause(timeline, pause);
    }
}
