#include "agent/base/watchdog.h"

#include "agent/base/native_thread.h"

#include <stdatomic.h>
#include <time.h>

static _Atomic unsigned progress;
static void (*current_work)(void);

void watchdog_reset(void) {
    progress++;
}

static void *run_work(void *unused) {
    current_work();
    return unused;
}

bool watchdog_run(const char *thread_name, void (*work)(void), unsigned patience_seconds) {
    pthread_t thread;
    current_work = work;
    if (!native_thread_start(&thread, thread_name, run_work, NULL)) {
        work();
        return true;
    }
    for (unsigned idle_seconds = 0, seen = progress; idle_seconds < patience_seconds;) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec++;
        if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
            return true;
        unsigned now = progress;
        idle_seconds = now == seen ? idle_seconds + 1 : 0;
        seen = now;
    }
    pthread_detach(thread);
    return false;
}
