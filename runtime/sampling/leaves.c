#include "runtime/sampling/leaves.h"

#include "runtime/base/interned.h"
#include "runtime/base/tables.h"

// Reflection is the deepest: a native method and up to three accessors stand above Constructor.newInstance.
#define MOST_ABOVE_SITE 6

enum role {
    SITE,
    CALLER_OF_COUNTED_CALL,
};

struct leaf_entry {
    // Hashed as bytes, so it has no padding.
    struct entry_key {
        const char *type, *method;
        uint32_t line, role;
    } key;
    const struct row *largest;
    UT_hash_handle hh;
};

struct leaves {
    const struct snapshot *snapshot;
    struct leaf_entry *entries;
};

static struct leaf_entry *entry_for(const struct leaves *leaves, const struct entry_key *key) {
    struct leaf_entry *entry = NULL;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it takes the bytes of pointers for garbage
    HASH_FIND(hh, leaves->entries, key, sizeof *key, entry);
    return entry;
}

static bool add(struct leaves *leaves, const struct row *row, struct place place, enum role role) {
    struct entry_key key = {row->key.type, place.method, place.line, role};
    struct leaf_entry *entry = entry_for(leaves, &key);
    if (!entry && (entry = malloc(sizeof *entry))) {
        *entry = (struct leaf_entry){.key = key, .largest = row};
        TABLE_ADD(leaves->entries, &entry->key, sizeof key, entry);
    }
    if (entry && row->totals.bytes > entry->largest->totals.bytes)
        entry->largest = row;
    return entry != NULL;
}

struct leaves *leaves_new(const struct snapshot *snapshot) {
    struct leaves *leaves = calloc(1, sizeof *leaves);
    if (!leaves)
        return NULL;
    leaves->snapshot = snapshot;
    for (const struct row *row = snapshot->rows; row; row = row->hh.next) {
        const struct row_key *key = &row->key;
        if (!add(leaves, row, key->site, SITE) || (key->caller.method && leaves_is_counted_at_call(key) &&
                                                   !add(leaves, row, key->caller, CALLER_OF_COUNTED_CALL))) {
            leaves_free(leaves);
            return NULL;
        }
    }
    return leaves;
}

void leaves_free(struct leaves *leaves) {
    if (leaves)
        TABLE_FREE(leaves->entries);
    free(leaves);
}

static const struct row *find(const struct leaves *leaves, const char *type, struct place place, enum role role) {
    const struct interned *names = leaves->snapshot->store.names;
    struct entry_key key = {interned_find(names, type), interned_find(names, place.method), place.line, role};
    const struct leaf_entry *entry = entry_for(leaves, &key);
    return entry ? entry->largest : NULL;
}

size_t leaves_fit(const struct leaves *leaves, const char *type, struct place *frames, size_t depth, size_t caller) {
    // A native method, which has no line, is counted by the method that calls it; so is some code inside the library.
    bool counted_below = depth > 1 && (frames[1].line == 0 || caller > 2);
    size_t first = counted_below && !find(leaves, type, frames[1], SITE) ? 2 : 1;
    if (first <= depth && find(leaves, type, frames[first], SITE))
        return first;
    for (size_t i = 1; i <= depth && i < caller && i <= 1 + MOST_ABOVE_SITE; i++) {
        if (find(leaves, type, (struct place){frames[i].method, 0}, SITE)) {
            frames[i].line = 0;
            return i;
        }
    }
    const struct row *replaced = caller <= depth ? find(leaves, type, frames[caller], CALLER_OF_COUNTED_CALL) : NULL;
    if (!replaced)
        return 1;
    frames[0] = replaced->key.site;
    return 0;
}
