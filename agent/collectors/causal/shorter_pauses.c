#include "agent/collectors/causal/shorter_pauses.h"

#include "agent/collectors/causal/delayed_threads.h"
#include "agent/jvm/gc_pauses.h"

static _Atomic uint64_t total_ns;
static _Atomic unsigned selected_percent;

// Every thread owes the part of the pause that is removed. One that was running has paid it by being stopped, and one
// that was blocked anyway has not.
static void on_pause(uint64_t start_ns, uint64_t end_ns) {
    uint64_t paused = end_ns - start_ns;
    int64_t removed = (int64_t)(paused * selected_percent / 100);
    total_ns += paused;
    struct delayed_thread *thread;
    for (size_t i = 0; removed && (thread = delayed_threads_at(i)); i++)
        if (!thread->waiting)
            delays_credit(&thread->account, removed);
    delays_charge_all(removed);
}

bool shorter_pauses_start(void) {
    return gc_pauses_listen(on_pause);
}

void shorter_pauses_stop(void) {
    gc_pauses_unlisten(on_pause);
}

void shorter_pauses_select(unsigned percent) {
    selected_percent = percent;
}

uint64_t shorter_pauses_total_ns(void) {
    return total_ns;
}
