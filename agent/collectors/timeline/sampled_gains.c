#include "agent/collectors/timeline/sampled_gains.h"

#include "agent/jvm/jvm_bytes.h"
#include "runtime/model/line_parts.h"
#include "runtime/model/metered.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards these two
static bool started;
static struct snapshot *fresh; // the samples since the last reading, or NULL

static struct snapshot *latest; // those of the last reading that had any
static uint64_t bytes_drained;

static void reset(bool start) {
    pthread_mutex_lock(&lock);
    started = start;
    snapshot_free(fresh);
    snapshot_free(latest);
    fresh = latest = NULL;
    bytes_drained = 0;
    pthread_mutex_unlock(&lock);
}

void sampled_gains_start(void) {
    reset(true);
}

void sampled_gains_stop(void) {
    reset(false);
}

void sampled_gains_add(struct place location, const char *thread, struct totals totals) {
    pthread_mutex_lock(&lock);
    // Short of memory, the other samples speak for this one.
    if (started && (fresh || (fresh = snapshot_new())))
        snapshot_add(fresh, &(struct row_key){.site = location, .thread = thread}, totals, NULL, 0);
    pthread_mutex_unlock(&lock);
}

void sampled_gains_drain(struct timeline *timeline) {
    pthread_mutex_lock(&lock);
    struct snapshot *taken = fresh;
    bool is_wanted = started;
    fresh = NULL;
    pthread_mutex_unlock(&lock);
    if (!is_wanted)
        return;
    if (taken) {
        snapshot_free(latest);
        latest = taken;
    }
    struct apportioning shares = {.whole = snapshot_less(jvm_bytes_total(), bytes_drained),
                                  .all_weight = latest ? snapshot_totals(latest).bytes : 0};
    bytes_drained += shares.whole;
    if (shares.whole && !shares.all_weight)
        timeline_add(timeline, (struct place){METERED_UNSAMPLED, 0}, NULL, (struct totals){0, shares.whole});
    for (const struct row *row = latest && shares.whole ? latest->rows : NULL; row; row = row->hh.next)
        timeline_add(timeline, row->key.site, row->key.thread, line_parts_next(&shares, row->totals));
}
