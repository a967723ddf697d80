#include "agent/jvm/flags.h"

#include <stdatomic.h>

// A number is an int or an intx, whose low half comes first on every platform that the agent supports.
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "flags are written through their low half");

static int32_t load(const struct flag_change *change) {
    return change->size == sizeof(bool) ? *(const bool *)change->storage : *(const int32_t *)change->storage;
}

static void store(const struct flag_change *change, int32_t value) {
    if (change->size == sizeof(bool))
        *(bool *)change->storage = value;
    else
        *(int32_t *)change->storage = value;
}

static bool restore(void *subject) {
    struct flag_change *change = subject;
    if (change->is_still_needed && change->is_still_needed())
        return false;
    // Any other value is somebody else's choice.
    if (load(change) == change->ours)
        store(change, change->original);
    change->storage = NULL;
    return true;
}

static void set(struct flag_change *change, void *storage, size_t size, int32_t value) {
    void *unchanged = NULL;
    if (!atomic_compare_exchange_strong(&change->storage, &unchanged, storage))
        return;
    change->size = size;
    change->original = load(change);
    change->ours = value;
    store(change, value);
    change->entry.name = change->name;
    change->entry.undo = restore;
    change->entry.subject = change;
    undo_add(&change->entry);
}

void flags_set(struct flag_change *change, bool *storage, bool value) {
    if (storage && *storage != value)
        set(change, storage, sizeof *storage, value);
}

void flags_scale(struct flag_change *change, int32_t *storage, int32_t percent) {
    if (storage)
        set(change, storage, sizeof *storage, *storage * percent / 100);
}
