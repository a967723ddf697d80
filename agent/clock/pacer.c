#include "agent/clock/pacer.h"

// However long a sample takes, the program gets this much time before the next.
#define SHORTEST_ALARM_NS 30000

// This is SplitMix64, which gives good numbers from any seed.
int64_t pacer_random(uint64_t *state, int64_t limit) {
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return (int64_t)((bits ^ bits >> 31) % (uint64_t)limit);
}

struct pacer pacer_begin(int64_t period, int64_t now, int64_t carried, int64_t planned, uint64_t seed) {
    return (struct pacer){period, now - carried, now - carried + planned, period, seed};
}

int64_t pacer_set_alarm(struct pacer *pacer, int64_t now) {
    if (pacer->due < now + SHORTEST_ALARM_NS)
        pacer->due = now + SHORTEST_ALARM_NS;
    pacer->step = pacer->due - now;
    return pacer->step;
}

struct pacer_share pacer_take(struct pacer *pacer, int64_t now) {
    // The alarm's clock and the thread's differ a little.
    int64_t late = now + pacer->step / 8 - pacer->due;
    if (late < 0)
        return (struct pacer_share){0};
    struct pacer_share share = {pacer->due - pacer->charged, late / pacer->step * pacer->step};
    pacer->charged = pacer->due + share.repeats;
    pacer->due = pacer->charged + pacer->step;
    return share;
}

void pacer_plan(struct pacer *pacer) {
    int64_t spread = pacer->period / 8;
    pacer->due = pacer->charged + pacer->period - spread + pacer_random(&pacer->random, 2 * spread + 1);
}

void pacer_skip(struct pacer *pacer, int64_t time) {
    pacer->charged += time;
    pacer->due += time;
}
