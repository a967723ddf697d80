#include "agent/base/undo.h"

#include <pthread.h>
#include <stddef.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct undo_entry *latest;

void undo_add(struct undo_entry *change) {
    pthread_mutex_lock(&lock);
    const struct undo_entry *listed = latest;
    while (listed && listed != change)
        listed = listed->earlier;
    if (!listed) {
        change->earlier = latest;
        latest = change;
    }
    pthread_mutex_unlock(&lock);
}

void undo_all(void (*stays)(const char *name)) {
    pthread_mutex_lock(&lock);
    for (struct undo_entry **link = &latest; *link;) {
        struct undo_entry *change = *link;
        if (change->undo(change->subject)) {
            *link = change->earlier;
            continue;
        }
        if (stays)
            stays(change->name);
        link = &change->earlier;
    }
    pthread_mutex_unlock(&lock);
}
