#include "runtime/sampling/pace.h"

bool pace_judge(struct pace *pace, uint64_t before, uint64_t after) {
    uint64_t length = after - before;
    uint64_t uncertainty = length > pace->usual_length ? length - pace->usual_length : 0;
    if (uncertainty)
        pace->usual_length += pace->usual_length / 16 + 16;
    else
        pace->usual_length -= pace->usual_length / 16;
    if (uncertainty > (before - pace->last_trusted) / 10)
        return false;
    pace->last_trusted = before + length / 2;
    return true;
}

uint64_t pace_next(struct pace *pace, uint64_t now) {
    // However slow readings are, a dump gets its turn at the counters between two of them.
    uint64_t earliest = now + pace->usual_length / 4 + pace->usual_length * pace->rest;
    pace->next += pace->period;
    if (pace->next < earliest)
        pace->next = earliest > now + pace->period / 2 ? earliest : now + pace->period / 2;
    return pace->next;
}
