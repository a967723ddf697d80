#include "agent/instrument/uncounted.h"

#include "runtime/base/interned.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_LISTED = 1000
};

static _Atomic uint64_t unlisted;
static _Atomic bool any, any_unlikely, any_allocating;
static pthread_mutex_t uncounted_lock = PTHREAD_MUTEX_INITIALIZER;
static struct snapshot *uncounted;

void uncounted_reset(void) {
    pthread_mutex_lock(&uncounted_lock);
    snapshot_free(uncounted);
    uncounted = NULL;
    unlisted = 0;
    any = any_unlikely = any_allocating = false;
    pthread_mutex_unlock(&uncounted_lock);
}

void uncounted_add_harmless(const char *subject, const char *reason) {
    any = true;
    pthread_mutex_lock(&uncounted_lock);
    if (!uncounted)
        uncounted = snapshot_new();
    if (!uncounted || HASH_COUNT(uncounted->uncounted) >= MOST_LISTED ||
        !snapshot_add_uncounted(uncounted, subject ? subject : "<a class with no name>", reason))
        unlisted++;
    pthread_mutex_unlock(&uncounted_lock);
}

void uncounted_add(const char *subject, const char *reason) {
    any_allocating = true;
    uncounted_add_harmless(subject, reason);
}

void uncounted_add_unlikely(const char *subject, const char *reason) {
    any_unlikely = true;
    uncounted_add_harmless(subject, reason);
}

bool uncounted_has_unlikely(void) {
    return any_unlikely;
}

bool uncounted_exist(void) {
    return any;
}

bool uncounted_may_allocate(void) {
    return any_allocating;
}

bool uncounted_covers(const char *method) {
    char *class_name = any_allocating ? strndup(method, strcspn(method, "(")) : NULL;
    char *dot = class_name ? strrchr(class_name, '.') : NULL;
    if (dot)
        *dot = '\0';
    pthread_mutex_lock(&uncounted_lock);
    const struct interned *names = dot && uncounted ? uncounted->store.names : NULL;
    bool covered = names && (interned_find(names, method) || interned_find(names, class_name));
    pthread_mutex_unlock(&uncounted_lock);
    free(class_name);
    return covered;
}

bool uncounted_describe(struct snapshot *into) {
    bool added = true;
    pthread_mutex_lock(&uncounted_lock);
    for (const struct remark *remark = uncounted ? uncounted->uncounted : NULL; remark; remark = remark->hh.next)
        added &= snapshot_add_uncounted(into, remark->subject, remark->text);
    pthread_mutex_unlock(&uncounted_lock);
    char note[128];
    (void)snprintf(note, sizeof note, "%" PRIu64 " more classes or methods were left uncounted.", (uint64_t)unlisted);
    return added && (!unlisted || snapshot_add_note(into, note));
}
