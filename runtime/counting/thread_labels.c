#include "runtime/counting/thread_labels.h"

#include "runtime/counting/ledger.h"

#include <string.h>

#define DIGITS "0123456789"

enum {
    AFFORDABLE_ROWS = 30000,
    NAMES_PER_THREAD = 2,
    SPARE_NAMES = 64,
    MOST_FAMILIES = 64,
};

// Tables are reused, so there are as many as there have been threads at one time.
static size_t most_threads_at_once(void) {
    const struct counter_table *newest = counters_tables();
    return newest ? newest->number : 0;
}

static bool has_room(const struct thread_labels *labels, size_t rows) {
    size_t names = interned_count(labels->names);
    return names < LEDGER_MOST_THREAD_NAMES &&
           (rows < AFFORDABLE_ROWS || names < NAMES_PER_THREAD * most_threads_at_once() + SPARE_NAMES);
}

static const char *family_of(struct thread_labels *labels, const char *name) {
    char family[COUNTERS_NAME_SIZE];
    size_t length = 0;
    while (*name && length < sizeof family - 1) {
        size_t digits = strspn(name, DIGITS);
        family[length++] = (char)(digits ? '*' : *name);
        name += digits ? digits : 1;
    }
    family[length] = '\0';
    return interned_count(labels->families) < MOST_FAMILIES ? interned_add(&labels->families, family)
                                                            : interned_find(labels->families, family);
}

const char *thread_labels_choose(struct thread_labels *labels, const char *name, size_t rows) {
    const char *label = interned_find(labels->names, name);
    if (label)
        return label;
    labels->full = labels->full || !has_room(labels, rows);
    label = labels->full ? family_of(labels, name) : interned_add(&labels->names, name);
    return label ? label : LEDGER_OTHER_THREADS;
}

void thread_labels_clear(struct thread_labels *labels) {
    interned_free(&labels->names);
    interned_free(&labels->families);
    labels->full = false;
}
