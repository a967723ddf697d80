// The C half of JTallyProgress: counts the visits to the progress point, and times them on the visitor's own clock.
#ifndef JTALLY_AGENT_COLLECTORS_CAUSAL_PROGRESS_H
#define JTALLY_AGENT_COLLECTORS_CAUSAL_PROGRESS_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

// The counts and the time at one visit. An experiment runs from one mark to another, so it holds only whole visits.
struct progress_mark {
    uint64_t visits, arrivals;
    uint64_t area; // for progress_latency_between
    int64_t time;  // virtual
};

// Defines the class that probes call, once in the life of a JVM. False if the JVM refuses.
bool progress_define(JNIEnv *jni);

// Until this turns them on, probes do nothing.
void progress_switch(bool on);

uint64_t progress_visits(void);

// The next visit makes a mark. The second is false until it has. For one thread at a time.
void progress_ask_for_mark(void);
bool progress_take_mark(struct progress_mark *mark);
// The virtual time that all of an operation's calls spent between two marks.
uint64_t progress_latency_between(const struct progress_mark *first, const struct progress_mark *last);

#endif
