#include "runtime/survival/ownership.h"

#include "runtime/survival/growth.h"

#define REEXAMINED_AT 1.5 // times the bytes that it had
#define LEAST_HELD 0.3    // of a cohort's bytes. The estimate rests on the few objects that both cohorts have sampled.
#define NEARLY_ALL 0.75   // of the same

// Adds the suspect to those from `first` on. With `most` of them already, the smallest gives way.
static void keep_largest(struct ownership *ownership, size_t first, size_t most, struct leak_suspect suspect) {
    struct leak_suspect *smallest = &ownership->suspects[first];
    if (ownership->count < most) {
        ownership->suspects[ownership->count++] = suspect;
        return;
    }
    for (struct leak_suspect *other = smallest; other < ownership->suspects + most; other++)
        smallest = other->cohort->held.bytes < smallest->cohort->held.bytes ? other : smallest;
    if (suspect.cohort->held.bytes > smallest->cohort->held.bytes)
        *smallest = suspect;
}

bool ownership_choose(struct ownership *ownership, const struct live_set *live_set) {
    for (struct cohort *cohort = live_set->cohorts; cohort; cohort = cohort->hh.next)
        if (growth_judge(live_set, cohort).kind >= GROWTH_UNSETTLED)
            keep_largest(ownership, 0, OWNERSHIP_MOST_GROWING, (struct leak_suspect){.cohort = cohort});
    ownership->growing = ownership->count;
    for (size_t i = 0; i < ownership->count; i++)
        if (ownership->suspects[i].cohort->held.bytes >= REEXAMINED_AT * ownership->suspects[i].cohort->examined)
            return true;
    return false;
}

void ownership_add_soft_references(struct ownership *ownership, struct cohort *cohort) {
    for (size_t i = 0; i < ownership->growing; i++) {
        if (ownership->suspects[i].cohort == cohort) {
            ownership->suspects[i].soft_references = true;
            return;
        }
    }
    keep_largest(ownership, ownership->growing, OWNERSHIP_MOST_SUSPECTS,
                 (struct leak_suspect){.cohort = cohort, .soft_references = true});
}

static bool holds(const struct ownership *ownership, size_t owner, size_t part) {
    return owner != part &&
           ownership->suspects[owner].holds[part] >= LEAST_HELD * ownership->suspects[part].cohort->held.bytes;
}

static bool is_behind_soft_references(const struct ownership *ownership, size_t part) {
    double bytes = 0;
    for (size_t i = 0; i < ownership->count; i++)
        bytes += ownership->suspects[i].soft_references ? ownership->suspects[i].holds[part] : 0;
    return bytes >= LEAST_HELD * ownership->suspects[part].cohort->held.bytes;
}

// What a leak holds is a leak, even if a soft cache has it too. With no holder in sight, the last verdict stands.
static bool is_soft(const struct ownership *ownership, size_t part) {
    bool soft = ownership->suspects[part].cohort->soft || is_behind_soft_references(ownership, part);
    for (size_t i = 0; i < ownership->growing; i++) {
        if (ownership->suspects[i].soft_references || !holds(ownership, i, part))
            continue;
        if (!is_behind_soft_references(ownership, i) && !ownership->suspects[i].cohort->soft)
            return false;
        soft = true;
    }
    return soft;
}

// Of two that hold each other, neither leads to the collection that holds them both.
static const struct row *owner_of(const struct ownership *ownership, size_t part) {
    const struct row *owner = NULL;
    double most = 0;
    bool one_way = false;
    for (size_t i = 0; i < ownership->growing; i++) {
        bool is_one_way = !holds(ownership, part, i);
        double bytes = ownership->suspects[i].holds[part];
        if (holds(ownership, i, part) && (is_one_way == one_way ? bytes > most : is_one_way)) {
            owner = ownership->suspects[i].cohort->row;
            most = bytes;
            one_way = is_one_way;
        }
    }
    return owner;
}

// The same objects can be in two collections. That differs from a line that serves two leaks, each of which has a part.
static void add_further_owners(const struct ownership *ownership, size_t part) {
    struct cohort *cohort = ownership->suspects[part].cohort;
    for (size_t i = 0; i < ownership->growing; i++) {
        const struct row *row = ownership->suspects[i].cohort->row;
        size_t at = 0;
        while (at < COHORT_MOST_OWNERS && cohort->owners[at] && cohort->owners[at] != row)
            at++;
        if (i != part && at < COHORT_MOST_OWNERS &&
            ownership->suspects[i].holds[part] >= NEARLY_ALL * cohort->held.bytes)
            cohort->owners[at] = row;
    }
}

// References that stay once they are cleared, or whose referents are held anyway, are a leak themselves.
static bool holds_a_soft_cache(const struct ownership *ownership, size_t references) {
    const struct leak_suspect *suspect = &ownership->suspects[references];
    for (size_t i = 0; i < ownership->growing; i++) {
        const struct cohort *part = ownership->suspects[i].cohort;
        if (i != references && part->soft && (holds(ownership, references, i) || suspect->cohort->soft))
            return !suspect->cleared;
    }
    return false;
}

void ownership_settle(const struct ownership *ownership) {
    for (size_t i = 0; i < ownership->growing; i++) {
        struct cohort *cohort = ownership->suspects[i].cohort;
        cohort->examined = (float)cohort->held.bytes;
        const struct row *owner = owner_of(ownership, i);
        // An earlier answer may rest on a likeness to objects that had no suspect then. It stands if there is no other.
        if (owner) {
            memset((void *)cohort->owners, 0, sizeof cohort->owners);
            cohort->owners[0] = owner;
            add_further_owners(ownership, i);
        }
        if (!ownership->suspects[i].soft_references)
            cohort->soft = is_soft(ownership, i);
    }
    for (size_t i = 0; i < ownership->growing; i++)
        if (ownership->suspects[i].soft_references)
            ownership->suspects[i].cohort->soft = holds_a_soft_cache(ownership, i);
}
